"""Who may reach each address of the site. A new route must be added here before the tests pass.

Each is (who may read, who may write).
"""

ANYONE, SIGNED_IN, WORKER, OPERATOR = "anyone", "signed in", "worker", "operator"
# Those who may see the project: its members and, once it is published, everybody.
READER = "reader"
CURATOR, OWNER = "curator", "owner"
# The address holds a secret, and the walk gives it a wrong one.
NOBODY = "nobody"

PAGE, API = "p/<slug>/", "api/projects/<slug>/"
IMAGE, REGION, PRESENCE = (
    "images/<image_id>",
    "regions/<region_id>",
    "images/<image_id>/materials/<material_id>",
)
CAMPAIGN, PIXELS = "campaigns/<campaign_id>", "<name>"


def under(prefix, names):
    return [f"{prefix}{name}" for name in names.split()]


GROUPS = {
    (ANYONE, ANYONE): ["api/schema", "api/docs", "sign-in", "sign-out"],
    (NOBODY, NOBODY): [
        *("sign-in/<secret>", "join/<secret>", "work/<token>", "work/join/<key>"),
        *under("work/", f"media/<token>/<which>/{PIXELS} thumbnails/<token>/<which>/{PIXELS}"),
        "work/examples/<token>/<key>.jpg",
    ],
    (SIGNED_IN, SIGNED_IN): ["account"],
    (OPERATOR, OPERATOR): ["allowances"],
    (WORKER, WORKER): [
        *under("api/work/", "stages pages pages/<page_id> task earnings consent withdraw"),
        *under("api/work/pages/<page_id>/", "renew release submit report remark outline-preview"),
    ],
    (READER, READER): [
        PAGE,
        *under(PAGE, "images regions statistics statistics/<table>.csv heatmaps exports"),
        *under(PAGE, "releases releases/<name> search/warm-up search/await-model"),
        *under(f"{PAGE}{IMAGE}", f"/ /map.png /crop.jpg /{PIXELS}"),
        *under(API, "exports exports/<job_id> exports/<job_id>/download"),
    ],
    (READER, CURATOR): under(
        API,
        f"search images {IMAGE} regions {REGION} statistics releases releases/<name>/<file_name>",
    ),
    (READER, OWNER): ["api/projects/<slug>", f"{API}releases/<name>"],
    (CURATOR, CURATOR): [
        *under(PAGE, "obstacles open-the-rest"),
        *under(PAGE, "annotate outlines/retry jobs/<job_id>/cancel add uploads imports settings"),
        *under(
            PAGE, "study.toml release members review review/tiles flags disputes gold agreement"
        ),
        *under(
            PAGE, "questions/<question_id> questions/<question_id>/settle answers/<answer_id>/gold"
        ),
        *under(PAGE, f"reports/<report_id>/hold reports/<report_id>/dismiss {IMAGE}/resume"),
        *under(f"{PAGE}{PRESENCE}/", "history mark-present mark-absent ask-again gold-<stage>"),
        *under(f"{PAGE}{REGION}/", "history restore withdraw unapprove-outline gold-<stage>"),
        *under(f"{PAGE}gold/<gold_id>/", "retire exhaustive partial"),
        *under(PAGE, f"imports/web imports/starter duplicates {IMAGE}/duplicate"),
        *under(PAGE, "imports/<import_id> imports/<import_id>/findings.csv"),
        *under(PAGE, "previews/<preview_id> accuracy lessons"),
        *(f"{API}error-rates", f"{API}forecast", f"{PAGE}forecast"),
        *under(f"{PAGE}setup/", "labels copy stages workers cost preview"),
        *under(PAGE, f"setup setup/pictures/<image_ids>/<position>/{PIXELS}"),
        *under(f"{PAGE}instructions/", "versions.json <stage>/save <stage>/<number>"),
        *under(f"{PAGE}examples/", "add <key>.jpg <key>/remove"),
        *under(PAGE, "instructions remarks remarks/dismiss"),
        *under(PAGE, "review/images review/images/tiles subsets/save"),
        *under(f"{PAGE}subsets/<subset_id>/", "crowd delete"),
        *under(API, "review/presence review/mistakes subsets subsets/<subset_id>"),
        f"{PAGE}subsets",
        *under(PAGE, "workers workers/invite workers/<worker_id>"),
        *under(f"{PAGE}workers/<worker_id>/", "standing reverse-stop revoke reissue undo"),
        *under(PAGE, "models models/train models/<action> models/loop models/<version_id>"),
        *under(f"{PAGE}models/<version_id>/", "promote resume analyse curve audit"),
        *under(PAGE, f"{REGION}/cues cues/<cue_id>/<picture>.jpg"),
        *under(PAGE, "experiments experiments/new experiments/<experiment_id>"),
        *under(f"{PAGE}experiments/<experiment_id>/", "stop resume <table>.csv results.zip"),
        *under(PAGE, "campaigns campaigns/new example ledger.csv campaigns/<campaign_id>"),
        *under(f"{PAGE}campaigns/<campaign_id>/", "resume top-up top-up-wages reconcile end-pilot"),
        *under(
            f"{PAGE}campaigns/<campaign_id>/", "payout.csv payout/paid payout/cancel start-payout"
        ),
        *under(
            f"{PAGE}campaigns/<campaign_id>/",
            "pause-campaign close-campaign hasten-bonuses confirm-restored",
        ),
        *under(
            f"{PAGE}tasks/<task_id>/",
            "approve-task compensate paid-by-hand reject-task leave-unpaid",
        ),
        *under(
            f"{PAGE}payments/<payment_id>/",
            "confirm-paid confirm-unpaid retry-payment cancel-payment",
        ),
        *under(API, "review review/verdict review/relabel decisions/<decision_id>/undo"),
        *under(f"{API}{IMAGE}/", "regions presence history outline-preview"),
        *under(PAGE, "housekeeping remove/choose remove/images remove/imports/<imported_id>"),
        *under(PAGE, f"{IMAGE}/correct"),
        *under(API, "images/removal imports imports/<imported_id>/removal"),
        *under(API, "jobs jobs/<job_id> jobs/<job_id>/cancel"),
        *under(API, "uploads uploads/known jobs/<import_id>/confirm jobs/<import_id>/read-again"),
        *under(f"{API}{REGION}/", "points outline history"),
        *under(API, "stages/<stage>/gold stages/<stage>/gold/offers gold/<gold_id>"),
        *under(API, "models/<model>/<number>/audit experiments experiments/<experiment_id>"),
        *under(f"{API}experiments/<experiment_id>/", "<table>.csv results.zip"),
        *under(PAGE, "ratings ratings/<table>.csv"),
        f"{API}ratings/<table>.csv",
        *under(API, "study study.toml pilot open-the-rest progress outlines/retry answers"),
        *under(API, "instructions stages/<stage>/instructions remarks remarks/dismiss"),
        *under(API, "examples examples/<key> examples/<key>/picture.jpg"),
        *under(API, "workers workers/invite workers/<worker_id>"),
        *under(f"{API}workers/<worker_id>/", "history standing reverse-stop revoke reissue"),
        *under(f"{API}workers/<worker_id>/", "undo-preview undo restore"),
        *under(API, "flags reports reports/<report_id>/resolve duplicates disputes"),
        *under(f"{API}{IMAGE}/", "resume duplicate ask-again"),
        *under(f"{API}{REGION}/", "unapprove-outline cues"),
        *under(f"{API}questions/", "settle <question_id> <question_id>/settle"),
        *under(API, "agreement agreement/fit stages/<stage>/lessons"),
        *under(API, "models models/<model> models/<model>/<number> actions/<action>"),
        *under(f"{API}models/<model>/<number>/", "promote resume evaluate analyse curve"),
        *under(API, "campaigns ledger.csv"),
        *under(f"{API}campaigns/", "terms quote launch <campaign_id>"),
        *under(f"{API}{CAMPAIGN}/", "tasks payments history reconcile pause resume close"),
        *under(f"{API}{CAMPAIGN}/", "end-pilot top-up top-up-wages hasten-bonuses"),
        *under(f"{API}{CAMPAIGN}/", "confirm-restored start-payout"),
        *under(f"{API}{CAMPAIGN}/", "payout.csv payout/paid payout/cancel"),
        *under(f"{API}tasks/<task_id>/", "approve reject compensate paid-by-hand leave-unpaid"),
        *under(f"{API}payments/<payment_id>/", "confirm-paid confirm-unpaid retry cancel"),
    ],
    (CURATOR, OWNER): [f"{API}members"],
    (OWNER, OWNER): [
        *under(PAGE, "publishing releases/<name>/publish members/invite members/<member_id>"),
        *under(PAGE, "invitations/<invitation_id>/withdraw workers/<worker_id>/erase"),
        *under(PAGE, "rename remove"),
        *under(API, "members/<member_id> invitations invitations/<invitation_id> removal"),
        f"{API}workers/<worker_id>/erase",
    ],
}
EXPECTED = {route: who for who, routes in GROUPS.items() for route in routes}
# The list of projects, which has nothing for a stranger until one is published.
EXPECTED[""] = ("reader of any", "reader of any")
EXPECTED["projects"] = ("curator of any", "curator of any")
EXPECTED["api/projects"] = (ANYONE, "curator of any")


def expectation(route):
    """Django makes the admin's routes, all behind one check."""
    return (OPERATOR, OPERATOR) if route.startswith("admin/") else EXPECTED[route]
