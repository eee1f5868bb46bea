#!/usr/bin/env node
import module from 'node:module';

module.enableCompileCache?.();
const bundle = await import('./index.js');
await bundle.runCli(process.argv.slice(2));
