import { dirname } from 'node:path';
import { toPipelineError } from '../core/error.js';
import { isMap, type Value, type ValueMap } from '../core/value.js';
import { type Dataset, datasetSchema } from '../steps/settings/location.js';
import type { Path } from '../steps/settings/problems.js';
import { compile, holdsExpression } from '../steps/settings/setting.js';
import { connectionKind, UNKNOWN_CONNECTION } from '../transfer/connections.js';
import type { Findings } from './findings.js';
import { parameterHint } from './hints.js';
import { asType } from './parameter-types.js';
import type { DeclaredConnection, Parameter, Variable } from './pipeline.js';
import { connectionSchema, parameterSchema } from './schema.js';
import { checkNoWorkflowSyntax } from './workflow-syntax.js';

export function section(document: ValueMap, key: string): ValueMap {
  const value = document[key];
  return isMap(value) ? value : {};
}

export function readParameters(document: ValueMap, findings: Findings): Parameter[] {
  return entriesOf(document, 'parameters', findings).flatMap(({ name, written, path }) => {
    const declared = findings.read(parameterSchema, written, path, {
      value: () => (isMap(written) ? '' : parameterHint(written)),
    });
    if (!declared) return [];
    const parameter = {
      name,
      type: declared.type,
      secret: declared.secret ?? false,
      position: findings.source.keyPosition(path),
    };
    const defaultPath = [...path, 'default'];
    const value = (parameter.type === 'string' ? findings.source.spelling(defaultPath) : undefined) ?? declared.default;
    const isForWorkflow = checkNoWorkflowSyntax(value, defaultPath, 'default', findings);
    if (value !== undefined && !holdsExpression(value) && !isForWorkflow) {
      if (parameter.secret && value)
        findings.add(
          defaultPath,
          'A secret is written in the pipeline file. Remove this default, and give the value to the run.',
        );
      try {
        asType(parameter, value);
      } catch (error) {
        findings.add(defaultPath, toPipelineError(error).message);
      }
    }
    return [{ ...parameter, default: value === undefined ? undefined : compile(value) }];
  });
}

export function readVariables(document: ValueMap, findings: Findings): Variable[] {
  return entriesOf(document, 'variables', findings).map(({ name, written, path }) => ({
    name,
    initial: compile(written),
    position: findings.source.position(path),
  }));
}

export function readConnections(document: ValueMap, findings: Findings): Map<string, DeclaredConnection> {
  const connections = new Map<string, DeclaredConnection>();
  for (const { name, written, path } of entriesOf(document, 'connections', findings)) {
    const value = findings.read(connectionSchema, written, path) ?? '.';
    const problem = !checkNoWorkflowSyntax(written, path, 'connection', findings) && connectionProblem(value);
    if (problem) findings.add(path, problem);
    connections.set(name, { value, base: dirname(findings.source.file), position: findings.source.position(path) });
  }
  return connections;
}

function connectionProblem(value: DeclaredConnection['value']): string | undefined {
  if (holdsExpression(value) || String(value).includes('${'))
    return 'A connection is written outright. To choose it for each run, write { env: VARIABLE }.';
  return typeof value === 'string' && !connectionKind(value) ? UNKNOWN_CONNECTION : undefined;
}

export function readDatasets(document: ValueMap, findings: Findings): Map<string, Dataset> {
  const entries = entriesOf(document, 'datasets', findings);
  return new Map(entries.map(({ name, written, path }) => [name, findings.read(datasetSchema, written, path) ?? {}]));
}

function entriesOf(
  document: ValueMap,
  key: string,
  findings: Findings,
): { name: string; written: Value; path: Path }[] {
  const spellings = new Map<string, string>();
  return Object.entries(section(document, key)).map(([name, written]) => {
    const namesake = spellings.get(name.toLowerCase());
    if (namesake)
      findings.addAtKey([key, name], `Duplicate name: "${name}" differs from "${namesake}" only in letter case.`);
    spellings.set(name.toLowerCase(), name);
    return { name, written, path: [key, name] };
  });
}
