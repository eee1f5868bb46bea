import { rowFailure, serverFault } from './failure.js';
import type { Session } from './session.js';

/** A value, a constraint, a view's check, or an exception that a trigger raised. */
const ROW_FAULT = /^(2[23]|44|P0)/;
const FOREIGN_KEY = '23503';

/**
 * Runs the SQL for rows 1 to `count`, and resolves to how many it changed. The server does not say which row it
 * refused, so after a failure that row is found by halving. The caller rolls all of it back.
 */
export async function applyRows(
  session: Session,
  count: number,
  sqlFor: (first: number, last: number) => string,
): Promise<number> {
  const attempt = async (first: number, last: number): Promise<number | Error> => {
    try {
      return await session.count(`SAVEPOINT attempt; ${sqlFor(first, last)}; SET CONSTRAINTS ALL IMMEDIATE`);
    } catch (error) {
      if (!ROW_FAULT.test(serverFault(error)?.code ?? '')) throw error;
      await session.query('ROLLBACK TO attempt');
      return error as Error;
    }
  };
  const whole = await attempt(1, count);
  if (typeof whole === 'number') return whole;
  let [first, last] = [1, count];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    if (typeof (await attempt(first, middle)) === 'number') first = middle + 1;
    else last = middle;
  }
  const fault = serverFault(await attempt(first, first));
  // A row that refers to a later one fails when it is tried alone, and is not at fault.
  const innocent = fault?.code === FOREIGN_KEY && fault.detail !== serverFault(whole)?.detail;
  throw fault && !innocent ? rowFailure(fault, first) : whole;
}
