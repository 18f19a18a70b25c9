"""A small shop with a history: a project for features and commits."""

import os
import shutil
import subprocess

from tests.support.java import write_files
from tests.support.lab import PROJECTS

MAIN, TEST = "src/main/java/shop/", "src/test/java/shop/"
CART = """package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

public class Cart {
    private static final String SEPARATOR = " + ";

    private final List<Item> items = new ArrayList<>();

    /** Adds an item. Its name may not be blank. */
    public Cart add(String name, int cents) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("nameless goods are refused");
        }
        items.add(new Item(name, cents));
        return this;
    }

    /** Returns the sum of the prices, with tax. */
    public int total() {
        int sum = 0;
        for (Item item : items) {
            sum += item.cents();
        }
        return Prices.withTax(sum);
    }

    /** Returns a line such as "tea + jam = 1.10". */
    public String receipt() {
        StringJoiner names = new StringJoiner(SEPARATOR);
        for (Item item : items) {
            names.add(tidy(item.name()));
        }
        return names + " = " + Prices.format(total());
    }

    /** The secret design. */
    private static String tidy(String name) {
        return name.strip().toLowerCase();
    }
}
"""
PRICES = """package shop;

public final class Prices {
    /** Adds ten per cent. */
    public static int withTax(int cents) {
        int tax = Math.round(cents / 10f);
        int gross = cents + tax;
        return gross;
    }

    /** Writes cents as 1.05. */
    public static String format(int cents) {
        String rest = String.valueOf(100 + cents % 100).substring(1);
        String whole = String.valueOf(cents / 100);
        return whole + "." + rest;
    }
}
"""
FORMAT = "        String rest = String.valueOf(100 + cents % 100).substring(1);\n"
NEGATIVE = '        if (cents < 0) {\n            return "minus " + format(-cents);\n        }\n'
COUPON = """package shop;

/** Takes a share off a price. */
public class Coupon {
    private final int percent;

    public Coupon(int percent) {
        this.percent = percent;
    }

    int secretly(int cents) {
        return cents - cents * percent / 100;
    }
}
"""
WITH_COUPON = """    /** Returns the total, less the coupon's share. */
    public int total(Coupon coupon) {
        return coupon.secretly(total());
    }

"""


def suite(name, **methods):
    own = "".join(f"    @Test\n    void {test}() {{\n        {code}\n    }}\n" for test, code in methods.items())
    imports = "import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;"
    return {f"{TEST}{name}.java": f"package shop;\n\n{imports}\n\nclass {name} {{\n{own}}}\n"}


CART_TESTS = {
    "sums": 'assertEquals(330, new Cart().add("tea", 100).add("jam", 200).total());',
    "prints": 'assertEquals("tea + jam = 1.10", new Cart().add(" Tea", 50).add("jam", 50).receipt());',
    "refuses": 'assertEquals("nameless goods are refused", assertThrows(IllegalArgumentException.class, '
    '() -> new Cart().add(" ", 1)).getMessage());',
}
PRICE_TESTS = {"formats": 'assertEquals("1.05", Prices.format(105));', "taxes": "assertEquals(11, Prices.withTax(10));"}
NEGATIVE_TEST = {"negative": 'assertEquals("minus 1.05", Prices.format(-105));'}
COUPON_TESTS = {
    "half": 'assertEquals(55, new Cart().add("tea", 100).total(new Coupon(50)));',
    "none": 'assertEquals(110, new Cart().add("tea", 100).total(new Coupon(0)));',
}


def git(root, *arguments):
    names = {f"GIT_{who}_{key}": "t@example.org" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    env = os.environ | names | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2024-05-01T12:00Z")
    return subprocess.run(["git", *arguments], cwd=root, env=env, check=True, capture_output=True, text=True).stdout


def commit(root, message, files):
    git(write_files(root, files), "add", "-A")
    git(root, "commit", "-qm", message, "--allow-empty")
    return git(root, "rev-parse", "HEAD").strip()


def make_shop(root):
    """Returns each commit by a short name. Equal dates give equal hashes, and so one build for all tests."""
    root.mkdir()
    git(root, "init", "-qb", "main")
    shutil.copy(PROJECTS / "maven/pom.xml", root)
    first = {
        f"{MAIN}Cart.java": CART,
        f"{MAIN}Prices.java": PRICES,
        f"{MAIN}Item.java": "package shop;\n\nrecord Item(String name, int cents) {}\n",
        "CHANGES.md": "Nothing yet.\n",
    }
    prices, cart = (
        PRICES.replace(FORMAT, NEGATIVE + FORMAT),
        CART.replace("    /** Returns a", WITH_COUPON + "    /** Returns a"),
    )
    commits = {
        "first": (
            "Open the shop for business",
            first | suite("CartTest", **CART_TESTS) | suite("PricesTest", **PRICE_TESTS),
        ),
        "fix": (
            "Format negative amounts in words\n\nSigned-off-by: Somebody <t@example.org>",
            {f"{MAIN}Prices.java": prices, "CHANGES.md": "Negative amounts call format(-cents).\n"}
            | suite("PricesTest", **PRICE_TESTS | NEGATIVE_TEST),
        ),
        "broken": ("Start on the coupons today", {f"{MAIN}Coupon.java": "class {"} | suite("CouponTest")),
        "removed": ('Revert "Start on the coupons today"', {}),
        "feature": (
            "Let a coupon lower the total",
            {f"{MAIN}Coupon.java": COUPON, f"{MAIN}Cart.java": cart} | suite("CouponTest", **COUPON_TESTS),
        ),
        "comment": (
            "Say what an item is",
            {f"{MAIN}Item.java": "package shop;\n\n/** Goods. */\nrecord Item(String name, int cents) {}\n"},
        ),
    }
    hashes = {}
    for name, (message, files) in commits.items():
        if name == "removed":
            git(root, "rm", "-q", f"{MAIN}Coupon.java", f"{TEST}CouponTest.java")
        hashes[name] = commit(root, message, files)
    git(root, "tag", "v1")
    return hashes
