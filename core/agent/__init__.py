"""Work that needs several parts: turns and rewrites."""
