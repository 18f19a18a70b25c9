import socket

import pytest

from pytest_methodgen.llm.tokens import estimate_tokens
from tests.llm.asking import ADD, chat, request
from tests.support.real_servers import HUB_NAME

pytestmark = pytest.mark.slow

JAVA = """\
    /** Returns the names of the accounts that are overdrawn, in alphabetical order. */
    public List<String> overdrawnNames(final Map<String, Account> accountsByName) {
        final List<String> names = new ArrayList<>();
        for (final Map.Entry<String, Account> entry : accountsByName.entrySet()) {
            if (entry.getValue().balanceInCents() < MINIMUM_BALANCE - 1000) {
                names.add(entry.getKey());
            }
        }
        Collections.sort(names);
        return names;
    }
"""


def test_the_embedded_model_generates_and_needs_no_network_once_downloaded(open_model, monkeypatch):
    assert open_model(model_name=HUB_NAME).check() == []
    lookups = []

    def no_network(host, *args, **kwargs):
        lookups.append(host)
        raise socket.gaierror("the test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    model = open_model(model_name=HUB_NAME, max_tokens=12)
    reply = model.generate(request())
    assert reply.text.strip()
    assert reply.usage["prompt_tokens"] == model.count_tokens(ADD)
    assert model.generate(chat()).text.strip()
    assert model.context_window() == 8192
    assert lookups == []


@pytest.mark.parametrize("text", [JAVA, JAVA.replace("    ", "\t").replace("\n", "\r\n"), JAVA + "// 残高を返す 😀\n"])
def test_the_estimate_is_a_little_above_a_real_count(open_model, text):
    assert 1 <= estimate_tokens(text) / open_model(model_name=HUB_NAME).count_tokens(text) <= 1.35
