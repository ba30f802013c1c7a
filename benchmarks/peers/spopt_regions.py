"""Runs spopt for benchmarks/regions.py, on maps that ship inside libpysal: `python spopt_regions.py MAP OUTPUT.npz`.

It needs an environment of its own, with spopt. Max-p chooses the number of regions for a floor on a total. The others
then get that number, and SKATER also a floor on the number of areas, which is the only one it takes.
"""

import random
import sys
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

import geopandas
import libpysal
import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from spopt import region

# The file, the columns that are compared, the one with a floor, and that floor as a share of its total.
MAPS = {
    "columbus": ("columbus/columbus.shp", ["HOVAL", "INC", "CRIME"], "AREA", 0.12),
    "st_louis": ("stl/stl_hom.shp", ["HR7984", "HR8488", "HR8893", "RDAC90"], "PO8893", 0.05),
    "carolina": ("sids2/sids2.shp", ["SIDR74", "SIDR79", "NWR74", "NWR79"], "BIR79", 0.08),
    "georgia": (
        "georgia/G_utm.shp",
        ["PctRural", "PctBach", "PctEld", "PctFB", "PctPov", "PctBlack"],
        "TotPop90",
        0.05,
    ),
    "tokyo": ("tokyo/tokyomet262.shp", ["OCC_TEC", "OWNH", "POP65", "UNEMP"], "eb2564", 0.05),
}


def areas_of(name: str) -> tuple[pd.DataFrame, libpysal.weights.W]:
    """The map's largest land, as spopt cannot place an island."""
    path = Path(libpysal.__file__).parent / "examples" / MAPS[name][0]
    areas = geopandas.read_file(path)
    if name == "tokyo":
        areas = areas.merge(pd.read_csv(path.with_name("Tokyomortality.csv")), left_on="AreaID", right_on="IDnum0")
    borders = partial(libpysal.weights.Queen.from_dataframe, use_index=False, silence_warnings=True)
    land = borders(areas).component_labels
    areas = areas[land == np.bincount(land).argmax()].reset_index(drop=True)
    return areas, borders(areas)


def solved(model: object) -> tuple[np.ndarray, float]:
    random.seed(0)
    np.random.seed(0)
    start = time.process_time()
    model.solve()
    return np.unique(model.labels_, return_inverse=True)[1], time.process_time() - start


if __name__ == "__main__":
    name, target = sys.argv[1:]
    (areas, borders), (_, columns, total, share) = areas_of(name), MAPS[name]
    areas[columns] = (areas[columns] - areas[columns].mean()) / areas[columns].std(ddof=0)
    floor, given = share * areas[total].sum(), (areas, borders, columns)
    results = {"max-p": solved(region.MaxPHeuristic(*given, total, floor))}
    count = int(results["max-p"][0].max()) + 1
    fewest, squares = len(areas) // count // 2, {"dissimilarity": partial(euclidean_distances, squared=True)}
    results["SKATER"] = solved(region.Skater(*given, count, floor=fewest, spanning_forest_kwds=squares))
    results["AZP"] = solved(region.AZP(*given, count, random_state=0))
    results["Ward"] = solved(region.WardSpatial(*given, count))
    labels, seconds = zip(*results.values(), strict=True)
    data = {
        "X": areas[columns].to_numpy(float),
        "weights": areas[total].to_numpy(float),
        "borders": borders.sparse.toarray(),
    }
    np.savez(
        target,
        methods=list(results),
        labels=labels,
        seconds=seconds,
        floor=floor,
        fewest=fewest,
        version=version("spopt"),
        **data,
    )
