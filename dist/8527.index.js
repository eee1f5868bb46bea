"use strict";exports.id=8527;exports.ids=[8527];exports.modules={26431:(function(e,t,n){n.d(t,{initCommand:()=>initCommand});var s=n(73024);var r=n(76760);var o=n(31499);var a=n(32388);var i=n(9958);const c="pipelines/store-sales.yml";const l=".github/workflows/nightly.yml";const f=`${i.Ub}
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
`;const u=`name: Nightly store sales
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
          pipeline: ${c}
          storage: $\{{ secrets.STORAGE_CONNECTION_STRING }}
          files: $\{{ inputs.files }}
`;const d=`
Next steps:
  1. Try it on a local folder, whose top-level folders stand for containers:
       mkdir -p data/landing/store_sales
       echo store,total > data/landing/store_sales/store_ST001_sales.csv
       echo store,total > data/landing/store_sales/store_ST002_sales.csv
       freshmart-copy run ${c} --storage ./data
  2. Put your own paths and file names in the pipeline, and check it:
       freshmart-copy validate ${c}
  3. Save the storage account's connection string as a repository secret:
       gh secret set STORAGE_CONNECTION_STRING
  4. Push both files to the default branch. The workflow runs at 02:17 UTC,
     and from "Run workflow" on the Actions tab.`;const p=new Map([[c,f],[l,u]]);function initCommand(){const e=[];try{const t=[...p.keys()].filter(e=>(0,s.lstatSync)(e,{throwIfNoEntry:false}));if(t.length>0)return refuse(t.map(e=>`${e}: It already exists, and init replaces nothing.`));for(const[t,n]of p){(0,s.mkdirSync)((0,r.dirname)(t),{recursive:true});(0,s.writeFileSync)(t,n,{flag:"wx"});e.push(t)}}catch(t){for(const t of e)(0,s.rmSync)(t);return refuse([`Cannot write the starter files: ${(0,o.Oo)(t).message}`])}for(const t of e)console.info(`Wrote ${t}`);console.info(d);return a.a.Succeeded}function refuse(e){console.error([...e,"No file was written."].join("\n"));return a.a.Invalid}}),77556:(function(e,t,n){n.d(t,{QA:()=>a,tD:()=>splitCodec,uh:()=>i});var s=n(57075);var r=n(10535);const o=2**16;const a={gzip:{extensions:["gz","gzip"],contentType:"application/gzip",async *compress(e){yield*through(e,(await Promise.resolve().then(n.t.bind(n,38522,19))).createGzip({chunkSize:o}))},decompress:gunzip}};const i=Object.keys(a);function splitCodec(e){const[t="",n=""]=/\.(\w+)$/.exec(e)??[];const s=i.find(e=>a[e].extensions.includes(n.toLowerCase()));return s?{stem:e.slice(0,-t.length),ending:t,codec:s}:{stem:e,ending:"",codec:s}}async function*gunzip(e){const t=(await Promise.resolve().then(n.t.bind(n,38522,19))).createGunzip({chunkSize:o});const s=e[Symbol.asyncIterator]();let a=0;let i=0;async function next(){const e=await s.next();const t=e.done?-1:e.value.findLastIndex(e=>0!==e);if(t>=0)i=a+t+1;a+=e.done?0:e.value.length;return e}try{yield*through({[Symbol.asyncIterator]:()=>({next})},t);while(i<=t.bytesWritten&&!(await next()).done);if(i>t.bytesWritten)throw(0,r.sn)(void 0,"The file has more data after the end of its gzip stream.")}catch(t){if(!String(t.code).startsWith("Z_"))throw t;const e='If it is not compressed, set "compression: none".';throw(0,r.sn)(void 0,`The file is not whole gzip data (${t.message}). ${e}`)}finally{await s.return?.()}}function through(e,t){return(0,s.pipeline)(s.Readable.from(e,{objectMode:false}),t,()=>{})}}),60187:(function(e,t,n){n.d(t,{BU:()=>a,JB:()=>formatOfOptions,M6:()=>loadFormat,Qv:()=>formatOfName,hR:()=>o,je:()=>extensionOf,ui:()=>i});var s=n(77556);const r={csv:{extensions:["csv","tsv"],contentType:"text/csv",options:"csv",load:async()=>(await Promise.all([n.e(9143),n.e(3244),n.e(5624),n.e(5916)]).then(n.bind(n,45916))).csv},json:{extensions:["json"],contentType:"application/json",options:"json",load:async()=>(await Promise.all([n.e(5370),n.e(3559)]).then(n.bind(n,23559))).json},jsonl:{extensions:["jsonl","ndjson"],contentType:"application/x-ndjson",load:async()=>(await Promise.all([n.e(5370),n.e(3559)]).then(n.bind(n,23559))).jsonLines},parquet:{extensions:["parquet"],contentType:"application/vnd.apache.parquet",compressed:true,load:async()=>(await Promise.all([n.e(4832),n.e(9989)]).then(n.bind(n,89989))).parquet},excel:{extensions:["xlsx","xlsm"],contentType:"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",options:"excel",compressed:true,load:async()=>(await Promise.all([n.e(7283),n.e(7233),n.e(4086)]).then(n.bind(n,44086))).excel}};const o=r;const a=Object.keys(o);const i="csv";function loadFormat(e){return o[e].load()}function extensionOf(e){return/\.(\w+)$/.exec((0,s.tD)(e).stem)?.[1]?.toLowerCase()??""}function formatOfName(e){const t=extensionOf(e);return a.find(e=>o[e].extensions.includes(t))}function formatOfOptions(e){return a.find(t=>o[t].options&&e[o[t].options])}}),10535:(function(e,t,n){n.d(t,{Eg:()=>linesLater,Vs:()=>checkWidth,WE:()=>explain,sn:()=>badData,ty:()=>r});var s=n(31499);const r=16*2**20;const o=16384;function badData(e,t,n="badData"){return new s.zC(n,void 0===e?t:`Line ${e}: ${t}`)}function linesLater(e,t){if(!(e instanceof s.zC))return e;return new s.zC(e.kind,e.message.replace(/(?<=^Line )\d+/,e=>String(Number(e)+t)),e.context)}function explain({reason:e,advice:t}){return t?`${e} ${t}`:e}function checkWidth(e){if(e>o)throw badData(void 0,`It has more than the limit of ${o} columns.`,"limit")}}),9699:(function(e,t,n){n.d(t,{q:()=>fromSource,s:()=>getBOMEncoding});function isAnyArrayBuffer(e){if(e instanceof ArrayBuffer)return true;if(globalThis.SharedArrayBuffer&&e instanceof SharedArrayBuffer)return true;if(!e||"number"!=typeof e.byteLength)return false;const t=Object.prototype.toString.call(e);return"[object ArrayBuffer]"===t||"[object SharedArrayBuffer]"===t}function fromSource(e){if(e instanceof Uint8Array)return e;if(ArrayBuffer.isView(e))return new Uint8Array(e.buffer,e.byteOffset,e.byteLength);if(isAnyArrayBuffer(e)){if("detached"in e)return true===e.detached?new Uint8Array:new Uint8Array(e);try{return new Uint8Array(e)}catch{return new Uint8Array}}throw new TypeError("Argument must be a SharedArrayBuffer, ArrayBuffer or ArrayBufferView")}function getBOMEncoding(e){const t=fromSource(e);if(t.length>=3&&239===t[0]&&187===t[1]&&191===t[2])return"utf-8";if(t.length<2)return null;if(255===t[0]&&254===t[1])return"utf-16le";if(254===t[0]&&255===t[1])return"utf-16be";return null}})};