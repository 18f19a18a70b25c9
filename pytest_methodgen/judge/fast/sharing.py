"""Whether the tests of a class may share something that we do not watch.

We watch the project's static fields, the JVM's defaults, files, and Spring's beans and databases. We do not see what a
library keeps for itself, or what a test framework hands from one test to the next.
"""

import re
from collections.abc import Iterable

from pytest_methodgen.judge.baseline import Launch

_KEEP_NOTHING = re.compile(
    r"(org\.(junit(pioneer)?|opentest4j|apiguardian|hamcrest|assertj|mockito|objenesis|jspecify|checkerframework|slf4j"
    r"|jetbrains\.annotations|apache\.commons\.(lang3?|io|text|codec|collections4?|math3))|junit|net\.bytebuddy|kotlin"
    r"|com\.google\.(common|errorprone|j2objc|gson)|com\.fasterxml\.jackson|nl\.jqno|javax\.annotation|lombok)\..*"
)
_OTHER_STORES = re.compile(
    r".*\.(mongodb|redis|kafka|jms|amqp|cassandra|couchbase|neo4j|elasticsearch|hazelcast|r2dbc|ldap|wiremock|greenmail"
    r"|mockserver|mockwebserver3?)\..*"
)
# These give the tests of a class one instance, common arguments, an extension of their own or an order to rely on.
_TIES_TESTS = re.compile(
    rb"PER_CLASS|ParameterizedClass|MethodOrder|runner/RunWith|\(\)Ljunit/framework/Test"
    rb"|jupiter/api/extension/(?!ExtendWith|Extensions|RegisterExtension|ExtensionContext(?!\$))"
)


def libraries_keep_nothing(class_names: Iterable[str], *, has_contexts: bool) -> bool:
    """Tell whether tests that loaded these library classes can leave nothing in them for a later test to assert on."""
    if has_contexts:
        return not any(_OTHER_STORES.fullmatch(name) for name in class_names if ".autoconfigure." not in name)
    return all(map(_KEEP_NOTHING.fullmatch, class_names))


def framework_ties_tests(launch: Launch, class_files: Iterable[bytes]) -> bool:
    """Tell whether a test class, given by the project's classes that it loads, may hand state from test to test."""
    files = (entry / "junit-platform.properties" for entry in launch.class_path)
    settings = [*launch.configuration, *launch.properties, *launch.arguments]
    settings += [file.read_text(errors="replace") for file in files if file.is_file()]
    is_set_for_all = any(re.search(r"junit\.jupiter\.(testinstance|testmethod|extensions)\.", one) for one in settings)
    return is_set_for_all or any(map(_TIES_TESTS.search, class_files))
