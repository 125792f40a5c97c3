// JSON as text. Nothing here reads a number, so none is rounded; half-typed text is fine too.

const TOKEN = new RegExp(
  [
    /(?<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"?)/,
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<punctuation>[[\]{},:])/,
    /(?<number>-?\d[\w.+-]*)/,
    /(?<word>[^\s"[\]{},:]+)/,
  ].map((part) => part.source).join("|"),
  "g",
);

/** Each token's kind, start and end. A key, and the start of a list's item, has `last` (its name or index) and `parent`. */
export function tokenize(text) {
  const tokens = [];
  const open = []; // the objects and lists that we are in
  for (const match of text.matchAll(TOKEN)) {
    const word = match[0];
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    const token = { kind, word, start: match.index, end: match.index + word.length };
    const inside = open.at(-1);
    tokens.push(token);
    if (word === "}" || word === "]") open.pop();
    else if (word === "," && inside) inside.member = null;
    else if (kind !== "comment" && inside && !inside.member) {
      inside.member = Object.assign(token, { parent: inside.owner, last: inside.isList ? inside.count++ : unquote(word) });
      if (!inside.isList && kind === "string") token.kind = "key";
    }
    if (word === "{" || word === "[") open.push({ isList: word === "[", count: 0, member: null, owner: inside?.member });
  }
  return tokens;
}

/** The keys and indexes from the top of the document down to a token. */
export function trail(token) {
  const parts = [];
  for (let member = token; member; member = member.parent) parts.push(member.last);
  return parts.reverse();
}

/** Valid JSON, indented by two spaces. */
export function indent(text) {
  const words = tokenize(text).map((token) => token.word);
  const opens = (word) => word === "{" || word === "[";
  const closes = (word) => word === "}" || word === "]";
  let depth = 0;
  return words.map((word, index) => {
    const before = words[index - 1];
    depth += opens(before) - closes(word);
    const breaks = before === "," || opens(before) !== closes(word);
    return (breaks ? "\n" + "  ".repeat(depth) : before === ":" ? " " : "") + word;
  }).join("");
}

function unquote(word) {
  try {
    return String(JSON.parse(word));
  } catch {
    return word;
  }
}
