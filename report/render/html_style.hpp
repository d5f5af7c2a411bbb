#pragma once

#include <string_view>

namespace wai::report {

// The three figures differ in width and fill as well as in colour, and an alarm has a sign and a
// word.
constexpr std::string_view html_style = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1b1f24; --soft: #57606a; --rule: #d5dae0;
  --bar: #1f5fa8; --pale: #dfe9f5; --holds: #176b36; --open: #8a5a00; --fails: #b42318 }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171b; --ink: #e6e9ed; --soft: #a3adb8; --rule: #363d45; --bar: #7db4f5;
    --pale: #22344a; --holds: #62c98a; --open: #e9b949; --fails: #ff8f85 } }
body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
  max-width: 62rem; margin: 0 auto; padding: 1.25rem 1rem 3rem; overflow-wrap: anywhere }
h1 { font-size: clamp(1.1rem, 2.6vw, 1.4rem); line-height: 1.35; margin: .3rem 0 1.25rem }
h2 { font-size: 1.05rem; margin: 1.75rem 0 .4rem }
p, ul { margin: .4rem 0 }
ul { padding-left: 1.2rem }
code, dd { font: 13px ui-monospace, monospace }
code, small, dt, th, .axis, .legend, .terms { color: var(--soft) }
.outcome { font-weight: 700; text-transform: uppercase; letter-spacing: .06em; margin: 0 }
.terms { font-size: .87em }
.holds > h2, .outcome.holds, .cell.holds { color: var(--holds) }
.undetermined > h2, .outcome.undetermined, .cell.undetermined, .a1 > b { color: var(--open) }
.fails > h2, .error > h2, .outcome.fails, .outcome.error, .cell.fails, .cell.error, .a2 > b { color: var(--fails) }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .15rem .9rem .15rem 0; text-align: left; vertical-align: top;
  border-bottom: 1px solid var(--rule) }
.number { text-align: right }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; margin-top: 1.25rem;
  align-items: baseline }
dd { margin: 0 }
figure { margin: 1rem 0; break-inside: avoid; print-color-adjust: exact;
  -webkit-print-color-adjust: exact }
figcaption { font-weight: 600 }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.1rem; list-style: none; padding: 0; font-size: 13px }
.legend i { display: inline-block; width: 1em; height: 1em; margin-right: .4em; vertical-align: -.15em;
  box-sizing: border-box }
.legend .attained, .legend .before { width: .45em }
.legend .limit { width: 1.5em; height: .6em }
.plot { position: relative; display: flex; height: 17rem; margin: .6rem 0 1.4rem 1.9rem }
.plot a { position: relative; flex: 1; min-width: 0; color: inherit }
.plot .a2.other { background: color-mix(in srgb, var(--fails) 18%, transparent) }
.plot .a1.other { background: color-mix(in srgb, var(--open) 18%, transparent) }
.plot a:hover, .plot a:focus { outline: 1px solid var(--soft) }
.plot i, .plot b, .grid { position: absolute; box-sizing: border-box; inset: auto 0 0 0; margin: auto;
  --y: calc(var(--b) / var(--top) * 100%); height: var(--y) }
.plot b { bottom: var(--y); height: auto; inset-inline: -1em; text-align: center; line-height: 1.2;
  font-size: clamp(9px, 1.6vw, 15px) }
.plot .certified { width: min(84%, 3.4rem) }
.plot .proved { width: min(60%, 2.4rem) }
.plot .attained, .plot .before { width: min(28%, 1.1rem); min-width: 1px }
.certified { border: 1px solid var(--bar); background: var(--pale) }
.proved { border-top: 2px solid var(--bar);
  background: repeating-linear-gradient(135deg, var(--bar) 0 1.5px, var(--pale) 1.5px 4px) }
.attained, .before { background: var(--ink) }
.limit { border-top: 2px solid var(--fails) }
.grid { border-top: 1px solid var(--rule) }
.plot span { position: absolute; font-size: 12px; color: var(--soft); white-space: nowrap }
.grid span { right: calc(100% + .35rem); top: -.8em }
.plot a span { top: 100%; left: 50%; transform: translateX(-50%) }
.axis { text-align: center; font-size: 12px; margin: 0 }
details { border-bottom: 1px solid var(--rule); font-size: 14px }
summary { cursor: pointer; padding: .2rem 0; break-inside: avoid }
summary span:first-child { display: inline-block; min-width: 9.5rem; font-weight: 600 }
details > div, .group > details { margin-left: 1rem }
details > div { padding-bottom: .6rem; scroll-margin-top: 3rem }
details small { overflow-wrap: anywhere }
.nodes td:nth-child(-n+2) { white-space: nowrap }
.nodes .finding td { white-space: normal }
table:has(.cell) th { overflow-wrap: anywhere; min-width: 5.5em }
.audit > div { margin-left: 0 }
@media (max-width: 30rem) { th, td { padding-right: .5rem; font-size: 13px } details > div { margin-left: 0 }
  details small { display: block; font-size: 11px } dl { display: block } }
@page { margin: 12mm }
@media print { body { max-width: none; padding: 0; font-size: 9px; line-height: 1.25 }
  h1 { font-size: 12.5px; margin-bottom: .4rem } h2 { font-size: 11px; margin: .5rem 0 .1rem; break-after: avoid }
  p, ul, figure { margin: .15rem 0 } dl { margin-top: .5rem } code, dd, dt, table, .legend, .axis, details { font-size: 8px }
  th, td { padding-block: 1px } dl { row-gap: 0 }
  .plot { height: 7rem; margin-bottom: 1rem } .plot span, .plot b { font-size: 8px }
  .wide { overflow: visible } td { overflow-wrap: anywhere } td:nth-child(2) { min-width: 8em } .nodes { break-before: page }
  .nodes ~ .nodes { break-before: auto } }
)css";

}  // namespace wai::report
