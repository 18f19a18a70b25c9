"""The sandbox for systems without user namespaces. It runs as a program of its own, on the standard library alone.

Landlock confines reading and writing. It knows no addresses, and lets a process change any file's mode and times, so a
seccomp filter hands those system calls to a supervisor, which stays outside.
"""
