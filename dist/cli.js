#!/usr/bin/env node
require('node:module').enableCompileCache?.();
require('./index.js').runCli(process.argv.slice(2));
