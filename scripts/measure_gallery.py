"""Enrolment's checks, identification, and paper against a tablet: measure_gallery.py DATA/test."""

from measuring import arguments, enrolled, equal_error, new_gallery, on_all_cores, read_writers  # isort: skip

from collections import defaultdict
from itertools import product

import numpy as np

from sigtorch import compare


def report(tally):
    for name, outcomes in tally.items():
        print(f"{name}: {sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.1%})")


def enrolment(options):
    writers, gallery = read_writers(options.data, options.writers, 10), new_gallery(options.model)
    tally = defaultdict(list)
    for at, one in enumerate(writers):
        other = next(w for w in writers[at + 1 :] + writers if w.collection == one.collection)
        first = gallery.enroll(one.name, one.genuine[:5])
        tally["Writers called simple"].append(any(result.flags for result in first))
        for name, results in {
            "Five honest references stored": first,
            "A second person's stored": gallery.enroll(one.name, other.genuine[:5]),
            "Five more honest ones stored": gallery.enroll(one.name, one.genuine[5:10]),
            "Two honest references stored": gallery.enroll(f"pair {at}", one.genuine[5:7]),
            "Two strays among five stored": gallery.enroll(
                f"mixed {at}", one.genuine[:3] + other.genuine[:2]
            )[3:],
        }.items():
            tally[name] += [result.added for result in results]
    report(tally)


def identification(options):
    """Three writers in four are enrolled, and the others are strangers."""
    writers, tally = read_writers(options.data, options.writers), defaultdict(list)
    gallery = enrolled([one for at, one in enumerate(writers) if at % 4], options.model)
    for at, one in enumerate(writers):
        for found in on_all_cores(gallery.identify, one.genuine[5:9]):
            if at % 4:
                tally["Right at rank 1"].append(
                    [c.writer for c in found.candidates[:1]] == [one.name]
                )
                tally["Right, and named"].append(found.writer == one.name)
            else:
                tally["Strangers called nobody"].append(found.writer is None)
    report(tally)


def media(options):
    """One reference on paper. The impostors wrote the same name on the tablet."""
    folders = sorted((options.data / "crossmedia").iterdir())
    pairs = [(a, b) for a, b in product(folders, folders) if a.name[-2:] == b.name[-2:]]
    pairs = [(a, b) for at, (a, b) in enumerate(pairs) if a == b or at % 4 == 0]

    def judge(pair):
        [reference], [asked] = pair[0].glob("genuine/*paper*"), pair[1].glob("genuine/*ipad*")
        return compare(asked, reference, model=options.model)

    found = list(zip(on_all_cores(judge, pairs), pairs, strict=True))
    genuine, others = ([v for v, (a, b) in found if (a == b) == own] for own in (True, False))
    print(f"Paper to tablet, {len(genuine)} genuine: EER {equal_error(genuine, others):.1%}")


if __name__ == "__main__":
    options = arguments(__doc__)
    for measure in (enrolment, identification, media):
        if measure.__name__ in (options.only or [measure.__name__]):
            measure(options)
