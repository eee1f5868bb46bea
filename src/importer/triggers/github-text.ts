// GitHub evaluates ${{ }} nearly anywhere in a workflow, so a factory's text goes in only through these.

/** An expression that gives exactly `text`. */
export function literal(text: string): string {
  const quoted = (content: string): string => `'${content.replaceAll("'", "''")}'`;
  if (!/\{\{|\}\}|[\p{Cc}\p{Zl}\p{Zp}]/u.test(text)) return quoted(text);
  const unicode = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `fromJSON(${quoted(JSON.stringify(text).replace(/[{}\p{Cc}\p{Zl}\p{Zp}]/gu, unicode))})`;
}

export function expression(source: string): string {
  return `\${{ ${source} }}`;
}

/** A setting's value that arrives as exactly `text`. */
export function verbatim(text: string): string {
  return text.includes('${{') ? expression(literal(text)) : text;
}

/** One line for people to read, in a name or a comment. */
export function label(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replaceAll('${{', '$ {{')
    .trim();
}
