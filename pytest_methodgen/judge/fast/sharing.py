"""What the tests of a class may share although none of the project's code touches it, so that no footprint shows it."""

import re
from collections.abc import Iterable

from pytest_methodgen.judge.baseline import Launch

# These give the tests of a class one instance, common arguments, an extension of their own or an order to rely on.
_TIES_TESTS = re.compile(
    rb"PER_CLASS|ParameterizedClass|MethodOrder|runner/RunWith|\(\)Ljunit/framework/Test"
    rb"|jupiter/api/extension/(?!ExtendWith|Extensions|RegisterExtension|ExtensionContext(?!\$))"
)


def framework_ties_tests(launch: Launch, class_files: Iterable[bytes]) -> bool:
    """Tell whether a test class, given by the project's classes that it loads, may hand state from test to test."""
    if any(entry.name.startswith("testng-") for entry in launch.class_path):
        return True
    files = (entry / "junit-platform.properties" for entry in launch.class_path)
    settings = [*launch.configuration, *launch.properties, *launch.arguments]
    settings += [file.read_text(errors="replace") for file in files if file.is_file()]
    is_set_for_all = any(re.search(r"junit\.jupiter\.(testinstance|testmethod|extensions)\.", one) for one in settings)
    return is_set_for_all or any(map(_TIES_TESTS.search, class_files))
