from pytest_methodgen.prompts.choosing import format_for
from pytest_methodgen.records import Message, Prompt, Request

ADD = "public class Numbers {\n    /** Returns the sum of a and b. */\n    public static int add(int a, int b) {"


def request(text=ADD, *, repeat=0, method_id="Numbers#add(int,int)", mode="no_augmentation", **prompt):
    return Request(method_id=method_id, mode=mode, repeat=repeat, prompt=Prompt(text=text, **prompt))


def chat(content="Write a Java method that adds two ints."):
    return request("", messages=(Message(role="user", content=content),))


def ask(model, *, streamed=False, repeat=0):
    prompt = format_for(model.settings).render("int add(int a, int b) {", "\n}\n", "int add(int a, int b)")
    asked = Request(method_id="A#add(int,int)", mode="m", prompt=prompt, repeat=repeat)
    return model.generate(asked, is_complete=(lambda text: False) if streamed else None)
