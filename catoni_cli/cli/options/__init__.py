"""The flags that several commands share.

A name that ends in `Flag` is the annotation for one flag. A class whose name ends in
`Options` is a group of flags. A command gets either by having a parameter of that type.
`flag.py` has the tools for declaring them.
"""
