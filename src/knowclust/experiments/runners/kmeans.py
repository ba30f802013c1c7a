"""k-means on the codes of an earlier run, or on the data itself. Any constraints are only measured."""

from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

from knowclust.experiments.tasks import Result, Task
from knowclust.experiments.timing import timed
from knowclust.scores import log_student_t


def run(task: Task) -> Result:
    codes = (task.start.array("codes") if task.start else task.data.X).astype(float)
    settings = {"random_state": task.run.seed, **task.run.settings}
    if settings.pop("standardise", False):
        codes = StandardScaler().fit_transform(codes)
    model = KMeans(task.data.n_clusters, **settings)
    result = timed(task, lambda: Result(model.fit_predict(codes), saw_knowledge=False))
    centres = model.cluster_centers_
    result.arrays = {"codes": codes, "centres": centres, "log_proba": log_student_t(codes, centres)}
    return result
