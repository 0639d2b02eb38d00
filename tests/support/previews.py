from annotation import previews


def preview_study(project, study):
    return previews.preview(previews.change_of_study(project, study))


def preview_voiding(worker):
    return previews.preview(previews.voiding_of(worker))
