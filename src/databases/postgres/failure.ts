import pg from 'pg';
import { type ErrorKind, PipelineError } from '../../core/error.js';

/** By SQLSTATE. */
const KINDS: readonly (readonly [RegExp, ErrorKind])[] = [
  [/^2[23]/, 'badData'],
  [/^(42501|25006)/, 'forbidden'],
  [/^(42P01|42883|3F000)/, 'notFound'],
  [/^(57014|55P03)/, 'timeout'],
];

export function sentence(text: string): string {
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

/** What a statement's failure is to a pipeline. */
export function statementFailure(cause: unknown): PipelineError {
  if (!(cause instanceof pg.DatabaseError)) {
    const message = `The connection to PostgreSQL was lost: ${sentence((cause as Error).message)}`;
    return new PipelineError('failed', `${message} What was under way may or may not have taken effect.`, { cause });
  }
  const { code = '', message, detail, hint } = cause;
  const kind = KINDS.find(([pattern]) => pattern.test(code))?.[1] ?? 'failed';
  const said = [message, detail, hint].flatMap((part) => (part ? [sentence(part)] : []));
  return new PipelineError(kind, `PostgreSQL says: ${said.join(' ')}`, { code, cause });
}

/** The server's own account of a failure, if it gave one. */
export function serverFault(error: unknown): pg.DatabaseError | undefined {
  return error instanceof PipelineError && error.cause instanceof pg.DatabaseError ? error.cause : undefined;
}

export function rowFailure(fault: pg.DatabaseError, row: number, column?: string): PipelineError {
  const { message } = statementFailure(fault);
  return new PipelineError('badData', column ? `Column "${column}": ${message}` : message, { code: fault.code, row });
}
