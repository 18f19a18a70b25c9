"""A task and its starting tree, with no project behind them."""

from pytest_methodgen.java.lexing import closing_brace, lex
from pytest_methodgen.records import Task


def task_in(source, declaration, name, class_fqn="shop.Cart", path="src/main/java/shop/Cart.java"):
    """The method whose declaration starts with that text."""
    start, code = source.index(declaration), lex(source).code
    brace, header = code.index(" {", code.index(name.replace("<init>", ""), start)) + 1, code.index("class ")
    return Task(
        method_id=f"{class_fqn}#{name}",
        file_path=path,
        class_fqn=class_fqn,
        method_name=name,
        signature=declaration,
        before=source[:brace],
        after=source[closing_brace(code, brace + 1) + 1 :],
        declaration_start=start,
        class_headers=((header, code.index("{", header) + 1),),
    )


class MemoryTree:
    def __init__(self, task, files=()):
        self.task, self.files = task, {**task.starting_files, **dict(files)}

    def is_main(self, path):
        return path.startswith("src/main/") or path == self.task.file_path

    def read(self, path):
        return self.files.get(path)

    def decode(self, path, data):
        return data.decode()
