import { badData, type Cell, type Column, type ColumnType, type Row, textOf } from './table.js';

const DIGITS_OF_A_DOUBLE = 15;

/** Throws for a cell that would change its value in a column whose type an earlier file fixed. */
export function checkFit(rows: readonly Row[], own: readonly Column[], target: readonly Column[]): void {
  for (const [index, { name, type }] of target.entries()) {
    const ownType = own[index]?.type;
    const misfit = ownType === type ? undefined : rows.find((row) => !fits(row[index], type));
    if (!misfit) continue;
    const types = `The column "${name}" is ${ownType} here, but ${type} in the first file`;
    const value = JSON.stringify(textOf(misfit[index]).slice(0, 60));
    throw badData(undefined, `${types}, which cannot hold ${value}. Give it a "type" under "columns".`);
  }
}

function fits(cell: Cell, type: ColumnType): boolean {
  if (cell === null || cell === undefined || type === 'string' || type === 'json') return true;
  if (typeof cell === 'string') return false;
  if (type === 'double' && (cell.type === 'integer' || cell.type === 'decimal'))
    return cell.text.length <= DIGITS_OF_A_DOUBLE || String(Number(cell.text)) === cell.text;
  return cell.type === type || (type === 'decimal' && cell.type === 'integer');
}
