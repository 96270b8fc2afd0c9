#include "audit/report/page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace spherepow::audit {
namespace {

constexpr char kStyle[] = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --soft: #566074;
  --line: #d9dde5; --pass: #17753f; --slow: #a85400; --fraud: #b3202c; --other: #566074 }
@media (prefers-color-scheme: dark) { :root { --page: #12151b; --card: #1b2029; --ink: #e7eaf0;
  --soft: #a3acbd; --line: #363e4d; --pass: #55c585; --slow: #f0a24c; --fraud: #ff8089;
  --other: #a3acbd } }
* { print-color-adjust: exact }
body { margin: 0 auto; max-width: 62rem; padding: 1.5rem 1rem 3rem; background: var(--page);
  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.8rem; line-height: 1.25 } h2 { margin: 2rem 0 .5rem; font-size: 1.25rem }
h3 { margin: 0; font-size: 1.1rem } h4 { margin: 1rem 0 .25rem; font-size: .9rem }
p, ul { margin: .5rem 0 } ul { padding-left: 1.2rem } summary { cursor: pointer }
.soft, dt, small, .reported { color: var(--soft) } small, .reported { font-size: .85rem }
.pass { --result: var(--pass) } .slow, .short, .faulty { --result: var(--slow) }
.fraud { --result: var(--fraud) } .down, .inconclusive { --result: var(--other) }
.result { flex: none; padding: .1rem .7rem; border-radius: 1rem; background: var(--result);
  color: var(--card); font-weight: 600 }
.warning { padding-left: .7rem; border-left: 3px solid var(--slow) }

nav { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr)); gap: .4rem;
  margin: 1rem 0 .25rem }
nav a { padding: .3rem .45rem .4rem; background: var(--card); border: 1px solid var(--line);
  border-left: 4px solid var(--result); border-radius: .3rem; color: inherit; font-size: .8rem;
  text-decoration: none }
nav a > span { display: flex; gap: .4rem; justify-content: space-between; white-space: nowrap }
nav bdi { overflow: hidden; text-overflow: ellipsis } nav b { color: var(--result) }
nav div { display: flex; flex-wrap: wrap; gap: 2px; margin-top: .15rem }
nav i { width: 14px; height: 14px; box-sizing: border-box; border-radius: 2px; color: var(--card);
  background: var(--result); font: 700 11px/14px system-ui, sans-serif; text-align: center }
nav i.missing { background: none; border: 1px dashed var(--result) }

.host { margin: .6rem 0; padding: .6rem 1rem; background: var(--card); border: 1px solid var(--line);
  border-radius: .5rem }
.host > summary { display: flex; gap: .2rem .8rem; align-items: baseline }
.host > summary::before { content: "\25B8"; color: var(--soft) }
.host[open] > summary::before { content: "\25BE" } .host > summary .soft { flex: 1; font-size: .85rem }
svg { display: block; width: 100%; overflow: visible; font-size: .8rem; fill: var(--soft) }
.track { fill: var(--line) } .proven { fill: var(--result) }
.interval { fill: var(--result); opacity: .4 } line { stroke: var(--ink); stroke-width: 2 }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: .5rem 0 }
dt { font-size: .8rem } dd, .figure { margin: 0; font-variant-numeric: tabular-nums }

.card { display: grid; grid-template-columns: 10rem 1fr 1.25fr 1fr; gap: .2rem 1.25rem;
  align-items: center; padding: .45rem 0; border-top: 1px solid var(--line); font-size: .85rem;
  break-inside: avoid }
.card header { display: flex; gap: .5rem; justify-content: space-between; align-items: center }
.card .result { padding: 0 .55rem; font-size: .8rem } .card p { grid-column: 1 / -1; margin: 0 }
.figure > span { display: flex; gap: .5rem; justify-content: space-between }
.figure small { font-size: .8rem; white-space: nowrap }
.meter { position: relative; height: 8px; margin: .1rem 0 .2rem; background: var(--line) }
.meter i, .meter b { position: absolute; top: 0; bottom: 0; background: var(--result) }
.meter .pale { opacity: .4 } .meter b { top: -3px; bottom: -3px; width: 2px; background: var(--ink) }
@media (max-width: 52rem) { .card { grid-template-columns: 1fr } dl { column-gap: 1.5rem } }

.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr));
  gap: .6rem 1.5rem }
figure { margin: 0; font-size: .8rem; break-inside: avoid } figcaption { font-weight: 600 }
figcaption small { font-size: inherit; font-weight: 400 }
.plot { display: grid; grid-template-columns: 2.6rem 1fr; gap: 0 .4rem; color: var(--soft) }
.plot > span { display: flex; justify-content: space-between; white-space: nowrap }
.plot > .y { flex-direction: column; text-align: right; line-height: 1 } .plot > .x { grid-column: 2 }
.plot svg { height: 7.5rem; border: solid var(--line); border-width: 0 0 1px 1px }
.plot path { fill: none; stroke: var(--card-colour); stroke-width: 1.5; stroke-linecap: round;
  stroke-linejoin: round; vector-effect: non-scaling-stroke }
.plot .bar { stroke: var(--ink); stroke-width: 1; stroke-dasharray: 4 3 }
.plot rect { fill: var(--result); opacity: .18 }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: .8rem }
.legend span::before { content: ""; display: inline-block; width: 1rem; margin-right: .3rem;
  border-top: 3px solid var(--card-colour); vertical-align: middle }
.c0 { --card-colour: #2f7ed8 } .c1 { --card-colour: #e0801a } .c2 { --card-colour: #2ba05a }
.c3 { --card-colour: #d64550 } .c4 { --card-colour: #9468d0 } .c5 { --card-colour: #1aa5b0 }
.c6 { --card-colour: #d060a8 } .c7 { --card-colour: #9a9422 }
.windows { margin: .5rem 0; font-size: .85rem }

.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)); gap: 0 2rem }
pre { padding: .8rem; background: var(--card); border: 1px solid var(--line); border-radius: .5rem;
  white-space: pre-wrap; font-size: .85rem }
)";

constexpr char kPage[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>GPU {kind}, {time}</title>
<style>{style}</style>
</head>
<body>
<h1>GPU {kind}: {results}</h1>
<p class="soft">{time}. {terms}</p>
<main>
{hosts}<small>In each chart the solid part is proven, the pale part is the 95% interval, and the line
is the bar. A TOPS is a trillion 8-bit operations a second.</small>
<div class="columns">
<section>
<h2>What was proven</h2>
<ul>
<li>A host with a proven rate ran a transformer at that rate, on inputs that it could not know in
advance.</li>
{proven}<li>All hosts worked in the same window, on the auditor's clock. Hosts that share GPUs can
together prove at most {grace}% more than those GPUs do.</li>
<li>Up to {sample} of each host's proofs, drawn in secret, were recomputed to the bit. The interval of
its total allows for luck, and for the false proofs that such a sample could miss.</li>
</ul>
</section>
<section>
<h2>What was not proven</h2>
<ul>
{unproven}<li>Where the work was done. A host can pass it on to other machines.</li>
<li>The figures at any other time, or on other work. Hosts have notice of a window for as long as the
slowest takes to get ready.</li>
<li>Anything that the hardware reports of itself.</li>
</ul>
</section>
</div>
<h2>How to check this report</h2>
<p>The signed record holds the claims, the proofs and the results. This command checks it, and
recomputes the same proofs on any CPU. Add <code>--sample 20</code> for a quicker check.</p>
<pre>{replay}</pre>
{kept}<p>Get the signer's key from the auditor, and not from this page alone. A replay cannot show that the
auditor kept its secrets, took every proof and read its clock truly.</p>
<p><small>{small_print}</small></p>
</main>
</body>
</html>
)";

constexpr char kProvenMemory[] =
    R"(<li>A card with a proven memory held a data set of that size, and read it in a secret order at
that bandwidth, in step with its prover's other cards. A sample of each card's walks was repeated. The
part that was on the card itself assumes that data reaches a card from outside at 110&nbsp;GB/s at most.</li>
)";

constexpr char kUnprovenWithMemory[] =
    R"(<li>The model of card. Any card that reaches the three bars passes, and a count of cards is proven
only to within the tolerance.</li>
<li>That two provers' memories are not the same memory, or that cards joined by NVLink lent each other
none.</li>
)";

constexpr char kUnprovenWithoutMemory[] =
    "<li>The model of card, its memory or its links. Cards of equal 8-bit speed look the "
    "same.</li>\n";

constexpr char kUnprovenShares[] =
    "<li>Which of a host's cards did which part of its total rate. That is the host's word.</li>\n";

constexpr char kUnprovenCards[] =
    "<li>Anything about a single card. This record is of format 1, which proves only a total "
    "rate.</li>\n";

constexpr char kKeptWindows[] =
    R"(<p>The record of a burn-in has the proofs of the first windows that failed, and of a few that were
drawn at random. The figures of the other windows are the auditor's word.</p>
)";

}  // namespace

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string FillPage(const PageParts& parts) {
  // A replacement is not searched again, so a host's text cannot name a placeholder.
  return absl::StrReplaceAll(
      kPage,
      {{"{style}", kStyle},
       {"{kind}", parts.is_burn_in ? "burn-in" : "audit"},
       {"{kept}", parts.is_burn_in ? kKeptWindows : ""},
       {"{time}", parts.time},
       {"{results}", parts.results},
       {"{terms}", parts.terms},
       {"{hosts}", parts.hosts},
       {"{proven}", parts.has_memory ? kProvenMemory : ""},
       {"{unproven}", absl::StrCat(parts.has_memory ? kUnprovenWithMemory : kUnprovenWithoutMemory,
                                   parts.has_cards ? kUnprovenShares : kUnprovenCards)},
       {"{grace}", absl::StrCat(parts.grace_percent)},
       {"{sample}", absl::StrCat(parts.sample_size)},
       {"{replay}", parts.replay_command},
       {"{small_print}", parts.small_print}});
}

}  // namespace spherepow::audit
