import { PipelineError } from '../../core/error.js';
import { entriesOf } from '../../core/value.js';
import type { Cell } from '../../rows/batch.js';
import type { Call, Result, Statement } from '../database.js';
import { parameterNames } from '../sql/names.js';
import { tokensOf } from '../sql/placeholders.js';
import { GatheredRows } from '../sql/result.js';
import { findObject, parametersOf } from './catalog.js';
import { cellOf, type Field } from './cells.js';
import { integer } from './encode.js';
import { qualified, SYNTAX } from './names.js';
import { argumentOf, type Command, commandOf, parameterOf } from './parameters.js';
import type { Session } from './session.js';

const RETURNED = 'returned';

/** For SQL that runs in a transaction that is not its own. Whatever it sets lasts only as long as it does. */
export function enclosedCommand(statement: Statement, what: string): Command {
  if (tokensOf(statement.text, SYNTAX).some((token) => /^(commit|rollback)$/i.test(token)))
    throw new PipelineError('refused', `${what} runs in a transaction, so it cannot COMMIT or ROLLBACK.`);
  const { text, parameters = [] } = commandOf(statement);
  return { text, parameters };
}

/** An input that is left out takes its default. An output that is left out starts as null. */
export async function callOf(session: Session, { procedure, parameters = {} }: Call): Promise<Command> {
  const found = await findObject(session, 'procedure', procedure);
  const own = await parametersOf(session, found);
  const given = entriesOf(parameters);
  const names = parameterNames(
    given.map(([name]) => name.replace(/^@/, '')),
    own.map(({ name }) => name),
    [],
  );
  if (typeof names === 'string') throw new PipelineError('failed', `The procedure "${procedure}" ${names}`);
  const sent = [{ ...parameterOf(RETURNED, integer('int', 4), null), isOutput: true }];
  const outputs = new Map<string, string>();
  const [before, list, after]: [string[], string[], string[]] = [[], [], []];
  for (const [at, { name, mapping, isOutput }] of own.entries()) {
    if (!isOutput && !names.includes(name)) continue;
    // A parameter's name cannot be quoted, and a sql_variant cannot be read exactly.
    if (!/^[\p{L}\p{M}\p{N}_@#$]+$/u.test(name) || (isOutput && mapping.declared === 'sql_variant'))
      throw new PipelineError('refused', `The parameter "${name}" of "${procedure}" needs a "sql" step with EXEC.`);
    const argument = argumentOf(name, mapping, given[names.indexOf(name)]?.[1] ?? null);
    sent.push({ ...argument, name: `p${at}`, isOutput });
    list.push(isOutput ? `@${name} = @v${at} OUTPUT` : `@${name} = @p${at}`);
    if (!isOutput) continue;
    // An output needs a variable of its very type, which may not be the type that it travels as.
    outputs.set(`p${at}`, name);
    before.push(`DECLARE @v${at} ${mapping.declared} = @p${at};`);
    after.push(`SET @p${at} = CAST(@v${at} AS ${mapping.wire.declared});`);
  }
  const text = [...before, `EXEC @${RETURNED} = ${qualified(found)} ${list.join(', ')};`, ...after].join('\n');
  return { text, parameters: sent, outputs };
}

/** Outside any transaction, so that a procedure may have its own and a statement may be CREATE DATABASE. */
export async function resultOf(session: Session, command: Command): Promise<Result> {
  session.altered = true;
  // Without XACT_ABORT, the statements after one that fails would still run.
  await session.run({ text: command.outputs ? 'SET NOCOUNT OFF' : 'SET NOCOUNT OFF; SET XACT_ABORT ON' });
  const gathered = new GatheredRows();
  const returned = new Map<string, Cell>();
  let first: readonly Field[] = [];
  let [results, given] = [0, 0];
  const { changed } = await session.run(command, {
    fields(fields) {
      if (++results === 1) first = fields;
    },
    row(values) {
      if (results > 1) return;
      given++;
      if (!gathered.isCut) gathered.add(first.map((field, at) => cellOf(field, values[at]?.value)));
    },
    output: (field, value) => returned.set(field.column.name, cellOf(field, value)),
  });
  if ((await session.depth()) > 0)
    throw new PipelineError(
      'failed',
      'The statement left a transaction open, so it was rolled back. End it with COMMIT.',
    );
  return {
    rowCount: results > 0 ? given : changed,
    columns: first.map(({ column }) => column),
    rows: gathered.rows,
    isCut: gathered.isCut,
    ...(command.outputs && {
      parameters: Object.fromEntries([...command.outputs].map(([sent, name]) => [name, returned.get(sent)])),
      returnValue: returned.get(RETURNED),
    }),
  };
}
