"""Whom a study owes. A field that is not known for certain is left out."""

from dataclasses import dataclass

from ..data.treebank import EWT
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy


@dataclass(frozen=True)
class Paper:
    key: str
    authors: tuple[str, ...]
    title: str
    year: int | None = None
    book: str | None = None
    pages: tuple[int, int] | None = None
    doi: str | None = None
    institution: str | None = None

    def __str__(self) -> str:
        pages = f", pages {self.pages[0]}–{self.pages[1]}" if self.pages else ""
        parts = [
            " and ".join(self.authors) + (f" ({self.year})" if self.year else ""),
            self.title,
            self.book and f"In {self.book}{pages}",
            self.institution,
            self.doi and f"doi:{self.doi}",
        ]
        return " ".join(part if part.endswith("?") else f"{part}." for part in parts if part)

    @property
    def bibtex(self) -> str:
        fields = {
            "author": " and ".join(self.authors),
            "title": f"{{{self.title}}}",
            "booktitle": self.book,
            "year": self.year,
            "pages": self.pages and f"{self.pages[0]}--{self.pages[1]}",
            "doi": self.doi,
            "note": self.institution,
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@{'inproceedings' if self.book else 'misc'}{{{self.key},\n{lines}}}"


PAPERS = (
    Paper(
        "fekete-bjerva-2025",
        ("Marcell Fekete", "Johannes Bjerva"),
        "Linguistically Grounded Analysis of Language Models using Shapley Head Values",
        year=2025,
        book="Findings of the Association for Computational Linguistics: NAACL 2025",
        pages=(850, 865),
        doi="10.18653/v1/2025.findings-naacl.49",
    ),
    Paper(
        "shah",
        ("Ishan Shah",),
        "Do large language models use grammar to solve natural language tasks?",
        institution="The University of Texas at Austin",
    ),
)
CORPORA = {
    "blimp": "BLiMP: Warstadt, Parrish, Liu, Mohananey, Peng, Wang and Bowman (2020). CC BY 4.0.",
    "clams": "CLAMS: Mueller, Nicolai, Petrou-Zeniou, Talmina and Linzen (2020). Apache 2.0.",
    "rublimp": "RuBLiMP: Taktasheva, Bazhukov, Koncha, Fenogenova, Artemova and Mikhailov (2024). Apache 2.0.",
    EWT: "Universal Dependencies English EWT r2.16: Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning "
    "(2014), and UD contributors. Annotations under CC BY-SA 4.0.",
    "mnli": "MultiNLI: Williams, Nangia and Bowman (2018), in the GLUE layout of Wang et al. (2019).",
    "hans": "HANS: McCoy, Pavlick and Linzen (2019). MIT licence.",
}


def bibtex() -> str:
    return "\n\n".join(paper.bibtex for paper in PAPERS) + "\n"


def references(study: HeadStudy | ErasureStudy) -> list[str]:
    if isinstance(study, ErasureStudy):
        used = {study.settings.treebank, *(task.removesuffix("-passive") for task in study.settings.pairs)}
    else:
        settings = study.settings
        used = {"" if settings.own_suite else settings.suite, (settings.training or {}).get("suite", "")}
        used |= {"blimp", "clams", "rublimp"} if "multilingual" in used else set()
    return [*map(str, PAPERS), *(credit for name, credit in CORPORA.items() if name in used)]
