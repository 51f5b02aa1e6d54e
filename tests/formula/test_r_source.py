from islr_py.formula.r_source import broken_as_r


def test_a_long_formula_breaks_where_rs_deparse_does():
    formula = "y ~ " + " + ".join(f"x{k}" for k in range(1, 41))
    assert broken_as_r(formula).split("\n") == [
        "y ~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10 + x11 + ",
        "    x12 + x13 + x14 + x15 + x16 + x17 + x18 + x19 + x20 + x21 + ",
        "    x22 + x23 + x24 + x25 + x26 + x27 + x28 + x29 + x30 + x31 + ",
        "    x32 + x33 + x34 + x35 + x36 + x37 + x38 + x39 + x40",
    ]
