"""Seeded documents and specs over a few keys, so that rules match, writes collide and containers get shared."""

KEYS = ["a", "b", "c", "0", "1", "01", "a_b", "a_c", "é"]
SCALARS = [None, True, 0, 1, 2, -3, 2.5, 0.1, 1e8, "a", "b", "1", "a_b", "", " x ", "2.675"]
FUNCTIONS = {
    1: "toUpper toLower trim toString toInteger toDouble toBoolean abs size notNull isPresent isNull firstElement "
    "lastElement toList squashNulls recursivelySquashNulls squashDuplicates intSum doubleSum avg concat",
    2: "concat join split multiply divide intSum doubleSum elementAt toList min max intSubtract doubleSubtract",
    3: "concat join substring leftPad rightPad replace replaceAll divideAndRound multiplyAndRound",
}


def document(r, depth=3):
    roll = r.random()
    if depth == 0 or (depth < 3 and roll < 0.25):
        return r.choice(SCALARS)
    if roll < 0.75:
        return {key: document(r, depth - 1) for key in r.sample(KEYS, r.randint(0, 6))}
    return [document(r, depth - 1) for _ in range(r.randint(0, 3))]


def lookup(r, depth):
    path = r.choice(["", ",a", ",b", ",c", ",a.b", ",a[0]", ",[1]", ",&", ",&1"])
    return f"@({r.randint(0, depth)}{path})"


def output_path(r, depth):
    def segment():
        up = r.randint(0, depth)
        fixed = [".a", ".b", ".x", ".x", ".y"]
        return r.choice(
            [
                *fixed,
                f".&{up}",
                f".&{up}",
                f".a_&{up}",
                "[]",
                "[0]",
                "[1]",
                f"[&{up}]",
                f"[#{up}]",
                "." + lookup(r, depth),
            ]
        )

    return (r.choice(["", "x", "x", "y"]) + "".join(segment() for _ in range(r.randint(0, 3)))).lstrip(".")


def shift(r, depth=1):
    spec = {}
    for _ in range(r.randint(1, 3)):
        key = r.choice(["*", "*", "*", "*", "a_*", "*_*", "&1", "@", "$", "#k", lookup(r, depth - 1), *KEYS[:5], "é"])
        if key not in ("@", "$") and depth < 4 and r.random() < 0.55:
            spec[key] = shift(r, depth + 1)
        elif key == "a_*":
            spec[key] = r.choice(["x.&(0,1)", "&(0,1)", "x[&(0,1)]"])
        else:
            spec[key] = [output_path(r, depth) for _ in range(r.choice([0, 1, 1, 1, 1, 2]))]
    return spec


def expression(r, depth):
    def argument():
        return r.choice([lookup(r, depth), lookup(r, depth), "@(1,a)", "@0", "^a", "0", "1", "2", "0.5", "'_'", "'a'"])

    count = r.randint(0, 3)
    name = r.choice(FUNCTIONS[count or 1].split())
    call = f"={name}({','.join(argument() for _ in range(count))})" if count else f"={name}"
    return r.choice([call, call, call, [call, "z"], lookup(r, depth), "^b", 7, [[1]], {}])


def modify(r, depth=1):
    keys = r.choice([["*", "[0]", "[2]", "[1]?"], *[["*", "a_*", "a", "b?", "~c", "_0", "+x"]] * 4])
    return {
        key: modify(r, depth + 1) if depth < 3 and r.random() < 0.4 else expression(r, depth)
        for key in r.sample(keys, r.randint(1, 3))
    }


def tree(r, keys, leaves, depth=1):
    return {
        key: tree(r, keys, leaves, depth + 1) if key != "@" and depth < 3 and r.random() < 0.5 else r.choice(leaves)
        for key in r.sample(keys, r.randint(1, 3))
    }


STEPS = [
    *[("shift", shift)] * 6,
    *[(f"modify-{mode}", modify) for mode in ("overwrite", "overwrite", "default", "define")],
    ("remove", lambda r: tree(r, ["*", "a_*", "a", "b|c", "0", "x"], [""])),
    ("default", lambda r: tree(r, ["*", "a", "b|c", "0", "x"], [1, [2], None])),
    ("cardinality", lambda r: tree(r, ["*", "a", "b", "x"], ["ONE", "MANY"])),
    ("sort", lambda r: None),
]


def chain(r):
    return [{"operation": name, "spec": make(r)} for name, make in r.choices(STEPS, k=r.choice([1, 1, 2, 3]))]
