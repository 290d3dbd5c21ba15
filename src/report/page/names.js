// Fitting the names of C++ and Rust into a few letters, so that what tells them apart is the last to go.

/** The room for a function that is the subject of a line, and for one of several beside that. */
const NAME_LETTERS = 100,
  NEIGHBOUR_LETTERS = 36;

/** Brackets, and the words in which the same signs are none. */
const NAME_TOKENS =
  /\(anonymous namespace\)|\boperator(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?| )|->|::<?| as |\w+|./gsu;

/** The parts of a name between its `::`, without a return type, parameters and template arguments. */
function scopesOf(name) {
  // Rust's <Type as Trait>::method goes by the type.
  const path = name.replace(/^<+/, "");
  let scopes = [""],
    depth = 0,
    hasParameters = false;
  for (const [token] of path.matchAll(NAME_TOKENS)) {
    if (["<", "::<", "(", " as "].includes(token)) {
      if (depth === 0 && token.endsWith("<")) scopes.push(`${scopes.pop()}<…>`);
      hasParameters ||= depth === 0 && token === "(";
      if (depth === 0 || token !== " as ") depth++;
    } else if (depth > 0 || token === ">") {
      if (depth > 0 && (token === ">" || token === ")")) depth--;
    } else if (token === "::") {
      scopes.push("");
      hasParameters = false;
    } else if (token === " " && !hasParameters && !scopes.at(-1).startsWith("operator")) {
      scopes = [""];
    } else if (!hasParameters || scopes.at(-1).startsWith("{")) {
      scopes.push(scopes.pop() + token);
    }
  }
  return scopes.at(-1) ? scopes : [name];
}

/** Gives up a name's types, then its scopes from the outermost on, and only then its end. */
function abridge(name, room) {
  if (name.length <= room) return name;
  const scopes = scopesOf(name);
  let rest = scopes.pop();
  while (scopes.length > 0 && `${scopes.at(-1)}::${rest}`.length <= room) rest = `${scopes.pop()}::${rest}`;
  return rest.length > room ? `${rest.slice(0, room - 1)}…`.toWellFormed() : rest;
}
