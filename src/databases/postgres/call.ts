import { PipelineError } from '../../core/error.js';
import type { ValueMap } from '../../core/value.js';
import { didYouMean, listed } from '../../core/words.js';
import { findNamed, matching, type Named, qualified, quoted } from './names.js';
import type { Statement } from './placeholders.js';
import type { Session } from './session.js';

interface Routine extends Named {
  readonly procedure: boolean;
  readonly names: readonly string[] | null;
  /** In, out, both, variadic or a table's column. Null when all are in. */
  readonly modes: readonly ('i' | 'o' | 'b' | 'v' | 't')[] | null;
  /** How many of the inputs, from the first, have no default. */
  readonly needed: number;
}

const ROUTINES = `
  SELECT n.nspname AS schema, proname AS name, pg_function_is_visible(p.oid) AS visible, prokind = 'p' AS procedure,
    proargnames AS names, proargmodes AS modes, pronargs - pronargdefaults AS needed
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE prokind IN ('p', 'f')`;

/** The statement that calls a procedure or a function. The server chooses among overloads with the same names. */
export async function callOf(session: Session, name: string, parameters: ValueMap): Promise<Statement> {
  const overloads = await findNamed<Routine>(session, 'procedure or function', ROUTINES, name);
  const fits = overloads.map((routine) => fit(routine, parameters));
  const statement = fits.find((one) => typeof one !== 'string');
  if (statement) return statement;
  throw new PipelineError('failed', [...new Set(fits)].map((misfit) => `"${name}" ${misfit}`).join(' Another '));
}

/** The call, or why the parameters do not fit. */
function fit(routine: Routine, parameters: ValueMap): Statement | string {
  const all = (routine.names ?? []).map((name, index) => ({ name, mode: routine.modes?.[index] ?? 'i' }));
  const inputs = all.filter(({ mode }) => mode !== 'o' && mode !== 't');
  const names = inputs.map(({ name }) => name).filter(Boolean);
  const needed = Array.from({ length: routine.needed }, (_, index) => inputs[index]?.name ?? '');
  if (needed.includes('')) return 'has a parameter without a name. Call it from a "sql" step.';
  const places = new Map<string, number>();
  for (const given of Object.keys(parameters)) {
    const [name, other] = matching(given, names, (one) => one);
    if (name === undefined || other !== undefined) {
      return `has no parameter "${given}".${didYouMean(given, names)} It takes ${listed(names) || 'none'}.`;
    }
    if (places.has(name)) return `is given "${name}" twice.`;
    places.set(name, places.size + 1);
  }
  const missing = needed.filter((name) => !places.has(name));
  if (missing.length > 0) return `needs a value for ${listed(missing.map((name) => `"${name}"`))}.`;
  const list = all.flatMap(({ name, mode }) => {
    if (mode === 'o' || mode === 't') return routine.procedure ? [`${quoted(name)} => NULL`] : [];
    return places.has(name) ? [`${mode === 'v' ? 'VARIADIC ' : ''}${quoted(name)} => $${places.get(name)}`] : [];
  });
  const text = `${routine.procedure ? 'CALL' : 'SELECT'} ${qualified(routine)}(${list.join(', ')})`;
  return { text, values: Object.values(parameters) };
}
