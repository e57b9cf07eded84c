# SPDX-License-Identifier: GPL-3.0-or-later
"""Redraw the figures of the two papers from simulation, and check their claims.

correntropy   figures 2 to 5; the paper has 100,000 trials a point
bca           figures 1a and 1b; the paper has 100 runs a point
"""

from argparse import ArgumentParser, Namespace

from ..experiments import bca_paper, correntropy_paper
from ..experiments.parallel import open_executor
from ..experiments.reproduction import Reproduction
from . import arguments
from .outputs import Report, format_table, output_paths, staged

PAPERS = {"correntropy": correntropy_paper, "bca": bca_paper}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paper", nargs="?", choices=PAPERS, help="default: both")
    quick = " and ".join(str(paper.QUICK_TRIALS) for paper in PAPERS.values())
    parser.add_argument(
        "--trials", type=arguments.within(2, 10**6), help=f"for each point; default: {quick}"
    )
    arguments.add_seed(parser)
    arguments.add_workers(parser)
    arguments.add_output(parser, "the figures to NAME-PAPER-NUMBER.png")


def describe(name: str, result: Reproduction) -> str:
    claims = (
        f"{'holds' if claim.holds else 'FAILS'}  {claim.statement}: {claim.evidence}"
        for claim in result.claims
    )
    heading = f"The {name} paper, as read here:\n{result.reading}"
    return "\n\n".join([heading, format_table(result.table), "\n".join(claims)])


def run(args: Namespace) -> Report:
    papers = {name: paper for name, paper in PAPERS.items() if args.paper in (None, name)}
    suffixes = [f"-{name}-{n}.png" for name, paper in papers.items() for n in paper.FIGURES]
    plots = output_paths(args.output, "figure", suffixes, args.force)
    with staged(plots) as drafts, open_executor(args.workers, args.dask) as executor:
        results: dict[str, Reproduction] = {
            name: paper.reproduce(executor, args.trials or paper.QUICK_TRIALS, args.seed)
            for name, paper in papers.items()
        }
        figures = (figure for result in results.values() for figure in result.figures)
        for figure, draft in zip(figures, drafts, strict=True):
            figure.savefig(draft, dpi=90)

    values = {
        name: {"reading": result.reading, "table": result.table, **result.details}
        | {"claims": [claim._asdict() for claim in result.claims]}
        for name, result in results.items()
    }
    texts = [describe(name, result) for name, result in results.items()]
    return Report(
        values | {"plots": plots}, "\n\n".join([*texts, f"Figures: {', '.join(map(str, plots))}"])
    )
