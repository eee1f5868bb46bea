// DuckDB as someone who cares for speed runs it: told the dialect and the types, so that it sniffs nothing.
import type { Column, Type } from './samples.js';

/** A decimal of up to 18 digits is a 64-bit integer to DuckDB. Wider ones take several times as long. */
const SQL_TYPES: Record<Type, string> = {
  string: 'VARCHAR',
  integer: 'BIGINT',
  decimal: 'DECIMAL(18,2)',
  date: 'DATE',
};

function schema(columns: readonly Column[]): string {
  return `columns={${columns.map(({ name, type }) => `${name}: '${SQL_TYPES[type]}'`).join(', ')}}`;
}

export function csvTable(folder: string, columns: readonly Column[], namesFiles = false): string {
  const dialect = `auto_detect=false, header=true, delim=',', quote='"', escape='"'`;
  return `read_csv('${folder}/*.csv', ${dialect}, ${schema(columns)}, filename=${namesFiles})`;
}

export function jsonLinesTable(folder: string, columns: readonly Column[]): string {
  return `read_json('${folder}/*.jsonl', format='newline_delimited', ${schema(columns)})`;
}

/** The extension of `sink` gives its format. */
export function duckdbCopy(table: string, sink: string): string[] {
  return ['duckdb', '-c', `copy (from ${table}) to '${sink}'${sink.endsWith('.jsonl') ? ' (format json)' : ''}`];
}
