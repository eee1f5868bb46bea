import * as z from 'zod';
import type { Diagnostic } from '../core/error.js';
import { check, type Path } from '../steps/settings/problems.js';
import type { YamlSource } from './yaml.js';

/** Collects what is wrong with one file, so that all of it can be told at once. */
export class Findings {
  readonly source: YamlSource;
  readonly diagnostics: Diagnostic[];

  constructor(source: YamlSource) {
    this.source = source;
    this.diagnostics = [...source.diagnostics];
  }

  add(path: Path, message: string, offset?: number): void {
    this.diagnostics.push({ place: this.source.position(path, offset), message });
  }

  addAtKey(path: Path, message: string): void {
    this.diagnostics.push({ place: this.source.keyPosition(path), message });
  }

  /** The value that the schema makes of `input`, or nothing once its faults are noted. */
  read<T>(
    schema: z.ZodType<T>,
    input: unknown,
    base: Path,
    hintFor?: (path: Path) => string | undefined,
  ): T | undefined {
    const { value, problems = [] } = check(schema, input);
    for (const { kind, path: inner, message } of problems) {
      const path = [...base, ...inner];
      const key = path.at(-1);
      if (kind === 'unknownKey') this.addAtKey(path, `Unknown key "${key}".${hintFor?.(inner) ?? message}`);
      else if (kind === 'value') this.add(path, `${subjectOf(path)} ${message}`);
      else
        this.addAtKey(path, `${subjectOf(path.slice(0, -1))} needs "${key}". ${descriptionAt(schema, inner)}`.trim());
    }
    return value;
  }
}

function subjectOf(path: Path): string {
  const key = path.findLast((part) => typeof part === 'string');
  if (key === undefined) return 'The pipeline';
  return key === path.at(-1) ? `"${key}"` : `Each entry of "${key}"`;
}

function descriptionAt(schema: z.ZodType, [key, ...deeper]: Path): string {
  return (schema instanceof z.ZodObject && deeper.length === 0 && schema.shape[String(key)]?.description) || '';
}
