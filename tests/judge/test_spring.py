"""Spring's contexts outlive a candidate, unless a test leaves something in a bean or a database."""

from contextlib import closing

import pytest

from pytest_methodgen.judge.fast import runner
from tests.support.court import Court
from tests.support.java import TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

SPRING = [f"org.springframework:spring-{part}:7.0.5:compile" for part in ("context", "jdbc", "test")]
SHOP = """package p; import java.util.*; import org.springframework.jdbc.core.JdbcTemplate;
public class Shop {
    final JdbcTemplate db;
    final List<String> log = new ArrayList<>();
    final int rate = rate();
    Shop(javax.sql.DataSource source) { db = new JdbcTemplate(source); db.execute("create table sold(n int)"); }
    static int rate() { return 2; }
    int price(int n) { return rate * n; }
    void sell(int n) { db.update("insert into sold values(?)", n); }
    void note(String text) { log.add(text); }
}"""
SETUP = """package p; import org.springframework.context.annotation.*;
import org.springframework.jdbc.datasource.embedded.*;
@Configuration(proxyBeanMethods = false) class Setup {
    @Bean javax.sql.DataSource source() {
        return new EmbeddedDatabaseBuilder().setType(EmbeddedDatabaseType.H2).generateUniqueName(true).build();
    }
    @Bean Shop shop(javax.sql.DataSource source) { return new Shop(source); }
}"""
PLAIN = """package p; import org.springframework.context.annotation.*;
@Configuration(proxyBeanMethods = false) class Plain {
    @Bean Sign sign(org.springframework.core.env.Environment env) { return new Sign(env.getProperty("x", "open")); }
}"""
SIGN = """package p;
public class Sign {
    final String text;
    Sign(String text) { this.text = text; }
    int width() { return text.length(); }
}"""
CHECKS = {
    "PriceTest": "assertEquals(6, shop.price(3));",
    "SellTest": 'shop.sell(1); assertTrue(shop.db.queryForObject("select count(*) from sold", Integer.class) > 0);',
    "NoteTest": 'shop.note("a"); assertTrue(shop.log.contains("a"));',
}


@pytest.fixture(scope="module")
def court(tmp_path_factory):
    files = {
        f"src/test/java/p/{name}.java": f"""package p; {TEST_IMPORTS}
            @org.springframework.test.context.junit.jupiter.SpringJUnitConfig(Setup.class) class {name} {{
                @org.springframework.beans.factory.annotation.Autowired Shop shop;
                @Test void a() {{ {check} }}
            }}"""
        for name, check in CHECKS.items()
    }
    files |= {"src/main/java/p/Shop.java": SHOP, "src/test/java/p/Setup.java": SETUP}
    files |= {"src/main/java/p/Sign.java": SIGN, "src/test/java/p/Plain.java": PLAIN}
    files["src/test/java/p/SignTest.java"] = f"""package p; {TEST_IMPORTS}
        @org.springframework.test.context.junit.jupiter.SpringJUnitConfig(Plain.class) class SignTest {{
            @org.springframework.beans.factory.annotation.Autowired Sign sign;
            @Test void a() {{ assertEquals(4, sign.width()); }}
        }}"""
    files["pom.xml"] = pom(
        dependencies=["org.junit.jupiter:junit-jupiter:6.0.1:test", *SPRING, "com.h2database:h2:2.4.240:test"]
    )
    with closing(Court(write_files(tmp_path_factory.mktemp("x") / "shop", files))) as court:
        yield court


def test_a_context_is_kept_only_if_its_tests_leave_no_row_and_change_no_bean(court):
    classes = {green.name: green.isolated for green in court.preparation.baseline.classes}

    assert sorted((name, kind.kept) for name, kind in classes.items() if kind.has_contexts) == [
        ("p.NoteTest", False),
        ("p.PriceTest", True),
        ("p.SellTest", False),
        ("p.SignTest", True),
    ]


def test_a_context_with_no_database_shares_no_state_with_the_others(court):
    footprints = {green.name: green.footprint for green in court.preparation.baseline.classes}

    assert footprints["p.SellTest"].written & footprints["p.PriceTest"].accessed
    assert footprints["p.SignTest"].leaves_nothing
    assert footprints["p.SignTest"].accessed.isdisjoint(footprints["p.SellTest"].written)


def test_one_context_serves_right_and_wrong_bodies(court, monkeypatch):
    assert court.verdict("#price(int)", "return n * rate;") == "passed"
    monkeypatch.setattr(runner, "start_test_jvm", lambda *_, **__: pytest.fail("a JVM was started"))

    bodies = ["return n;", "return java.util.stream.IntStream.range(0, n).map(one -> rate).sum();", "return rate;"]
    assert [court.verdict("#price(int)", body) for body in bodies] == ["tests_failed", "passed", "tests_failed"]


def test_a_method_that_runs_while_the_context_starts_gets_a_new_one(court):
    assert court.verdict("#price(int)", "return n * rate;") == "passed"
    assert court.verdict("#rate()", "return 3;") == "tests_failed"
