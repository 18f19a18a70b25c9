"""What a coding agent is told."""

from pytest_methodgen.records import STUB, Task


def instruction_for(task: Task, build_command: str, *, shows_tests: bool) -> str:
    tests = "You can read and run the project's tests." if shows_tests else "The project's tests are withheld."
    tests += " Further tests, which are withheld, judge your change." * (shows_tests and task.kind == "commit")
    first = " It may have to start with `this(...)` or `super(...)` to compile." * (task.method_name == "<init>")
    method = (
        f"Implement `{' '.join(task.signature.split())}` of the class {task.class_fqn}, in the file {task.file_path}. "
        f"Its body is now `{STUB}`. Replace that with a correct body.{first} "
    )
    return (method if task.kind == "method" else f"{task.statement}\n\n") + (
        "All your edits to main sources and resources count. Those to tests and build files are dropped. "
        f"There is no network, but `{build_command}` works offline. {tests}"
    )
