"""The workloads: each is a chain and a seeded stream of documents."""

WORDS = ["alder", "birch", "cedar", "dogwood", "elm", "fir", "ginkgo", "hazel", "juniper", "larch", "maple", "oak"]
ACTIONS = ["scroll", "click", "highlight", "sendform"]


def visit(r, i):
    events = [
        {"page": f"/{word}", "eventsType": r.sample(ACTIONS, r.randint(1, 3))}
        for word in r.sample(WORDS, r.randint(2, 6))
    ]
    return {"userID": i, "events": events}


def order(r, i):
    return {
        "id": i,
        "placed": f"2026-{r.randint(1, 12):02}-{r.randint(1, 28):02}",
        "status": r.choice(["open", "paid", "sent", None]),
        "customer": {
            "first": r.choice(WORDS),
            "last": r.choice(WORDS),
            "email": f"user{i}@example.com",
            "address": {"city": r.choice(WORDS), "zip": f"{r.randint(1000, 99999):05}"},
        },
        "lines": [
            {"sku": f"{r.choice(WORDS)}-{n}", "qty": r.randint(1, 9), "price": r.randint(99, 9999) / 100}
            for n in range(r.randint(1, 6))
        ],
        "tags": r.choice([r.choice(WORDS), r.sample(WORDS, 2)]),
    }


def device(r, i):
    readings = {f"sensor_{word}": {"value": r.randint(0, 999), "unit": "mV"} for word in r.sample(WORDS, 6)}
    return {"device": f"d{i}", "readings": readings}


def row(r, i):
    """A line of a wide table: all text, as it comes from CSV."""
    cells = {f"Column {n}": r.choice([r.choice(WORDS), str(r.randint(0, 9999))]) for n in range(24)}
    return {"Id": str(i), "Amount": f"{r.randint(0, 99999) / 100}", "Name": f" {r.choice(WORDS)} ", **cells}


def log(r, i):
    return {
        "time": f"2026-{r.randint(1, 12):02}-{r.randint(1, 28):02} "
        + ":".join(f"{r.randint(0, 23):02}" for _ in "hms"),
        "epoch": 1_767_225_600_000 + r.randrange(10**10),
        "level": r.choice(["INFO", "WARN", "ERROR", "DEBUG"]),
        "path": "/" + "/".join(r.sample(WORDS, 3)),
        "phone": f"+49 ({r.randint(10, 999)}) {r.randint(1000, 9999)}-{i}",
        "labels": [
            {"name": word, "value": r.choice([r.choice(ACTIONS), r.randint(0, 99), None])}
            for word in r.sample(WORDS, 4)
        ],
    }


def track(r, i):
    """Doubles with all their digits."""
    points = [{"lat": r.uniform(-90, 90), "lon": r.uniform(-180, 180), "fix": r.random() < 0.9} for _ in range(4)]
    return {"vehicle": {"id": i, "fleet": r.choice(WORDS)}, "points": points}


def step(operation, spec=None):
    return {"operation": operation} if spec is None else {"operation": operation, "spec": spec}


# Name: (the maker of a document, the chain).
CORE = {
    "pivot": (visit, [step("shift", {"events": {"*": {"eventsType": {"*": {"@": "@(3,page)[]"}}}}, "*": "&"})]),
    "rename": (order, [
        step("shift", {
            "id": "order.number", "placed": "order.date", "status": "order.status",
            "customer": {"first": "buyer.given", "last": "buyer.family", "email": "buyer.email",
                         "address": {"city": "ship_to.city", "zip": "ship_to.postcode"}},
        }),
        step("default", {"order": {"status": "unknown", "currency": "EUR"}}),
    ]),
    "explode": (order, [step("shift", {"lines": {"*": {
        "@(2,id)": "[&1].order_id", "@(2,customer.email)": "[&1].email", "*": "[&1].&",
    }}})]),
    "wildcards": (device, [step("shift", {"device": "id", "readings": {"sensor_*": {
        "$(0,1)": "names[]", "value": "values.&(1,1)", "unit": "units.&(1,1)",
    }}})]),
    "modify": (order, [step("modify-overwrite-beta", {
        "line_count": "=size(@(1,lines))",
        "customer": {"name": "=concat(@(1,first),' ',@(1,last))", "email": "=toUpper"},
        "lines": {"*": {"unit_price": "=divideAndRound(2,@(1,price),@(1,qty))", "qty": "=toString"}},
    })]),
    "tidy": (order, [
        step("remove", {"customer": {"email": ""}, "lines": {"*": {"price": ""}}}),
        step("cardinality", {"tags": "MANY"}),
        step("default", {"status": "unknown", "lines[]": {"*": {"discount": 0}}}),
        step("sort"),
    ]),
}  # fmt: skip

MORE = {
    "passthrough": (order, [step("shift", {"id": "order_id", "placed": "order_date", "*": "&"})]),
    "table": (row, [
        step("shift", {"Id": "id", "Amount": "amount", "Name": "name",
                       **{f"Column {n}": f"group_{n // 8}.field_{n}" for n in range(24)}}),
        step("modify-overwrite-beta", {"id": "=toInteger", "amount": "=toDouble", "name": "=trim"}),
    ]),
    "branch": (order, [step("shift", {"id": "id", "status": {
        "open": {"#1": "stage", "@(2,customer.email)": "remind"},
        "paid|sent": {"#2": "stage", "@(2,lines)": "items"},
        "*": {"#0": "stage"},
    }})]),
    "pairs": (log, [step("shift", {"level": "level", "labels": {"*": {"value": "labels.@(1,name)"}}})]),
    "unpivot": (device, [step("shift", {"readings": {"*": {
        "$": "rows[#2].sensor", "@(2,device)": "rows[#2].device", "value": "rows[#2].value",
    }}})]),
    "dates": (log, [step("modify-overwrite-beta", {
        "time": "=formatDate(@(1,time),'yyyy-MM-dd HH:mm:ss','yyyy-MM-dd'T'HH:mm:ssXXX','Europe/Berlin','UTC')",
        "day": "=fromEpochMilli(@(1,epoch),'dd.MM.yyyy','UTC')",
    })]),
    "strings": (log, [
        step("modify-overwrite-beta", {
            "parts": "=split('/',@(1,path))", "page": "=lastElement(@(1,parts))", "level": "=toLower",
            "phone": "=replaceAll(@(1,phone),'[^0-9]','')", "year": "=substring(@(1,time),0,4)",
            "key": "=join('-',@(1,year),@(1,level),@(1,page))",
        }),
        step("remove", {"parts": "", "labels": ""}),
    ]),
    "totals": (order, [
        step("modify-overwrite-beta", {"lines": {"*": {"total": "=multiplyAndRound(2,@(1,price),@(1,qty))"}}}),
        step("shift", {"id": "id", "lines": {"*": {"total": "totals[]", "qty": "pieces[]", "sku": "skus"}}}),
        step("modify-overwrite-beta", {"total": "=doubleSum(@(1,totals))", "pieces": "=intSum"}),
        step("remove", {"totals": ""}),
    ]),
    "track": (track, [step("shift", {"points": {"*": {
        "fix": {"true": {"@(2,lat)": "route[&3].y", "@(2,lon)": "route[&3].x"}},
    }}, "vehicle": {"*": "vehicle_&"}})]),
    "squash": (log, [step("modify-overwrite-beta", {"*": "=recursivelySquashNulls"})]),
    "wrap": (order, [step("shift", {"@": "payload", "id": "key"}), step("default", {"version": 2})]),
    "prune": (order, [step("remove", {"placed": "", "customer": {"email": "", "addr*": ""}})]),
    "columns": (order, [step("shift", {"id": "id", "lines": {"*": {"*": "line_&1_&"}}})]),
    "two_stars": (device, [step("shift", {"readings": {"*_*": {"value": "&(1,1).&(1,2)"}}})]),
    "group": (log, [
        step("shift", {"labels": {"*": {"@": "by_name.@(1,name)[]"}}, "level": "level"}),
        step("shift", {"by_name": {"*": {"$": "groups[#2].name", "0": {"value": "groups[#3].first"}}}, "*": "&"}),
    ]),
    "fill": (order, [step("modify-default-beta", {
        "status": "unknown", "region": ["@(1,customer.address.region)", "@(1,customer.address.city)"],
        "code": "=leftPad(@(1,customer.address.zip),8,'0')", "lines": {"*": {"order": "@(3,id)"}},
    })]),
    "numbers": (track, [step("modify-overwrite-beta", {"points": {"*": {"north": "=max(@(1,lat),0.5)"}}})]),
    "clean": (row, [step("modify-overwrite-beta", {"*": "=trim"}), step("shift", {"Column *": "c&(0,1)", "*": "&"})]),
}  # fmt: skip
