"""The claims that ship with exactrl, one module for each numbered item of a paper."""
