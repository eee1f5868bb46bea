import pg from 'pg';
import { PipelineError } from '../../core/error.js';
import { didYouMean, listed } from '../../core/words.js';
import type { Session } from './session.js';

export const quoted = pg.escapeIdentifier;

export interface Named {
  readonly schema: string;
  readonly name: string;
  /** The search path finds it without its schema. */
  readonly visible: boolean;
}

const PART = '"(?:[^"]|"")+"|[^."]+';
const NAME = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);

/** `name` or `schema.name`. A part with a dot in it goes in double quotes. */
export function splitName(text: string): { schema: string | undefined; name: string } {
  const [, schema, name = text] = NAME.exec(text) ?? [];
  const bare = (part: string): string => (/^".+"$/s.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part);
  return { schema: schema && bare(schema), name: bare(name) };
}

export function qualified({ schema, name }: Named): string {
  return `${quoted(schema)}.${quoted(name)}`;
}

/** Those with exactly the name, else those that have it in another letter case. */
export function matching<T>(wanted: string, all: readonly T[], nameOf: (one: T) => string): T[] {
  const exact = all.filter((one) => nameOf(one) === wanted);
  return exact.length > 0 ? exact : all.filter((one) => nameOf(one).toLowerCase() === wanted.toLowerCase());
}

/** What a catalog query has under a name: one thing, or a routine's overloads. */
export async function findNamed<T extends Named>(
  session: Session,
  noun: string,
  catalog: string,
  text: string,
): Promise<[T, ...T[]]> {
  const { schema, name } = splitName(text);
  const inScope = (all: T[]): T[] =>
    schema === undefined ? all.filter((one) => one.visible) : matching(schema, all, (one) => one.schema);
  const alike = await session.objects<T>(`SELECT * FROM (${catalog}) c WHERE lower(name::text) = lower($1)`, [name]);
  const [first, ...others] = matching(name, inScope(alike), (one) => one.name);
  const inFull = (one: Named): string => `${one.schema}.${one.name}`;
  if (!first) {
    const all = await session.objects<Named>(
      `SELECT schema, name, visible FROM (${catalog}) c WHERE schema NOT IN ('pg_catalog', 'information_schema')`,
      [],
    );
    const known = all.map((one) => (schema === undefined && one.visible ? one.name : inFull(one)));
    const hint = alike[0] ? ` Did you mean "${inFull(alike[0])}"?` : didYouMean(text, known);
    throw new PipelineError('notFound', `The database has no ${noun} "${text}".${hint}`);
  }
  if (others.some((other) => other.name !== first.name || (schema !== undefined && other.schema !== first.schema))) {
    const choices = listed([first, ...others].map(inFull));
    throw new PipelineError('failed', `The ${noun} "${text}" could be any of ${choices}. Spell it exactly.`);
  }
  return [first, ...others];
}
