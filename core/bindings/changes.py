"""Apart from the library, so that the status bar can listen without importing it."""


class BindingsChanged:
    pass
