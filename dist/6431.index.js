"use strict";exports.id=6431;exports.ids=[6431];exports.modules={26431:(function(e,s,t){t.d(s,{initCommand:()=>initCommand});var o=t(73024);var r=t(76760);var a=t(31499);var n=t(32388);var i=t(9958);const l="pipelines/store-sales.yml";const c=".github/workflows/nightly.yml";const f=`${i.Ub}
name: store-sales
description: Copies each store's sales file from landing to raw.

parameters:
  # The action's "files" input and the CLI's --files replace this list.
  store_files:
    type: array
    default:
      - store_ST001_sales.csv
      - store_ST002_sales.csv

steps:
  - name: Each store
    forEach:
      items: "@pipeline().parameters.store_files"
      steps:
        - name: Copy sales
          copy:
            # A path starts with its container.
            from: landing/store_sales/@{item()}
            to: raw/sales/@{item()}
`;const p=`name: Nightly store sales
on:
  schedule:
    - cron: "17 2 * * *" # UTC
  workflow_dispatch:
    inputs:
      files:
        description: Files to copy, separated by commas (empty means all stores)
permissions:
  contents: read
  actions: read # lets a re-run find the day of its first attempt, for pipeline().ScheduledTime
jobs:
  copy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: org/freshmart-copy@v1
        with:
          pipeline: ${l}
          storage: $\{{ secrets.STORAGE_CONNECTION_STRING }}
          files: $\{{ inputs.files }}
`;const d=`
Next steps:
  1. Try it on a local folder, whose top-level folders stand for containers:
       mkdir -p data/landing/store_sales
       echo store,total > data/landing/store_sales/store_ST001_sales.csv
       echo store,total > data/landing/store_sales/store_ST002_sales.csv
       freshmart-copy run ${l} --storage ./data
  2. Put your own paths and file names in the pipeline, and check it:
       freshmart-copy validate ${l}
  3. Save the storage account's connection string as a repository secret:
       gh secret set STORAGE_CONNECTION_STRING
  4. Push both files to the default branch. The workflow runs at 02:17 UTC,
     and from "Run workflow" on the Actions tab.`;const h=new Map([[l,f],[c,p]]);function initCommand(){const e=[];try{const s=[...h.keys()].filter(e=>(0,o.lstatSync)(e,{throwIfNoEntry:false}));if(s.length>0)return refuse(s.map(e=>`${e}: It already exists, and init replaces nothing.`));for(const[s,t]of h){(0,o.mkdirSync)((0,r.dirname)(s),{recursive:true});(0,o.writeFileSync)(s,t,{flag:"wx"});e.push(s)}}catch(s){for(const s of e)(0,o.rmSync)(s);return refuse([`Cannot write the starter files: ${(0,a.Oo)(s).message}`])}for(const s of e)console.info(`Wrote ${s}`);console.info(d);return n.a.Succeeded}function refuse(e){console.error([...e,"No file was written."].join("\n"));return n.a.Invalid}})};