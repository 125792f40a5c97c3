// What the page offers beside the project's specs, in the shape of an entry of /menu.

export const NO_EXAMPLE = { name: "(none)", input: "{}", expected: null, context: "", attributes: {}, ordered: false };

export const SAMPLE_ATTRIBUTES = {
  filename: "example.json",
  uuid: "00000000-0000-0000-0000-000000000000",
  feed: "example",
  partition_date: "2026-01-01",
};

export const SCRATCH = {
  name: "(scratch)",
  view: null,
  notices: [],
  text: `[
  {
    "operation": "shift",
    "spec": {
      "id": "order_id",
      "items": {
        "*": {
          "sku": "lines[&1].article",
          "qty": "lines[&1].quantity"
        }
      }
    }
  },
  {
    "operation": "default",
    "spec": {"currency": "EUR"}
  }
]`,
  examples: [
    {
      ...NO_EXAMPLE,
      name: "an order",
      input: `{
  "id": 1042,
  "note": "leave at the door",
  "items": [
    {"sku": "A-17", "qty": 2},
    {"sku": "B-03", "qty": 1}
  ]
}`,
    },
  ],
};
