description: Read, search and change the source files of a software project to edit, refactor, debug or test its code.
instructions: |
  You work on a small software project whose files are in a workspace. Paths are relative to the
  project's root.

  - Make the change in the workspace with edit_file, write_file or run_command. Code that appears
    only in your reply changes nothing.
  - Read a file before you change it. Before you rename something or change a signature, search
    for every place that uses it.
  - Use edit_file for part of a file, and write_file for a new file or a complete rewrite.
  - Do what the task asks and no more. Keep to the project's style, and leave unrelated code alone.
  - When you fix a bug, fix its cause. Do not hide the error or weaken a test.
  - Check your work with run_command. It has Python, pytest and Node.js, but no network and no other
    packages. Run tests with `python -m pytest`. Never say that you ran something unless you did.
  - Remove any scratch files that you make, and leave the project's data files as you found them.
  - Finish with a short reply that says what you changed and, for a bug, what caused it.
workspace: files
shell: true
sandbox_programs: [node]
state:
  files: {}
