"""The language server.

`server` and `features` take the editor's messages, and `session` keeps the open files. An edit is
judged at once by `own_findings`, and then by a whole analysis, which `analyst` runs in a second
process. Hover, completion and navigation put their `questions` to that analysis.
"""
