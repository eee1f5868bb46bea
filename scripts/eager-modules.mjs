import ts from 'typescript';

/**
 * Puts each module of a chunk in parentheses, which tells V8 that it is about to be called. Otherwise V8 parses it once
 * to skip it and again to run it, and that is a tenth of a short run.
 */
export function withEagerModules(code) {
  const chunk = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true);
  const table = chunk.statements.find(({ expression }) => expression?.left?.getText() === 'exports.modules');
  let result = '';
  let copiedTo = 0;
  for (const { initializer } of table?.expression.right.properties ?? []) {
    const parameters = initializer.parameters.map((parameter) => parameter.getText());
    result += `${code.slice(copiedTo, initializer.getStart())}(function(${parameters})${initializer.body.getText()})`;
    copiedTo = initializer.end;
  }
  return result + code.slice(copiedTo);
}
