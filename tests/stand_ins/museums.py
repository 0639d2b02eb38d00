"""The three museums' APIs, with their paging and its limits. Painting n is titled "Work n".

Every third record is not free to use, and every fifth is a drawing.
"""

import json

from tests.stand_ins.web import Reply


def is_wanted(number):
    return number % 3 != 0 and number % 5 != 0


def environment(web):
    return {
        f"IMPASTO_{name.upper()}_URL": f"{web.url}/{name}"
        for name in ("met", "chicago", "cleveland")
    }


def open_museums(web, count):
    numbers = range(1, count + 1)

    def found(words):
        return [n for n in numbers if words in ("", "painting") or words == f"Work {n}"]

    def met_search(query):
        offset, limit = int(query["offset"]), int(query["limit"])
        if limit > 500 or query["medium"] != "Paintings":
            return Reply(status=400)
        # The first has been taken down.
        ids = [0, *found(query["q"])]
        return {"total": len(ids), "objectIDs": ids[offset : offset + limit] or None}

    def chicago_search(query):
        asked = json.loads(query["params"])
        page, limit, must = asked["page"], asked["limit"], asked["query"]["bool"]["must"]
        if limit > 100 or page * limit > 1000:
            return Reply(status=403)
        hits = found(must[-1].get("simple_query_string", {}).get("query", ""))
        records = map(chicago_record, hits[(page - 1) * limit : page * limit])
        return {
            "pagination": {"total": len(hits), "total_pages": -(-len(hits) // limit)},
            "data": [{field: record.get(field) for field in asked["fields"]} for record in records],
            "config": {"iiif_url": f"{web.url}/pictures/chicago"},
        }

    def cleveland_search(query):
        skip, limit, hits = int(query["skip"]), int(query["limit"]), found(query.get("q", ""))
        if limit > 1000 or "cc0" not in query:
            return Reply(status=400)
        return {
            "info": {"total": len(hits)},
            "data": [cleveland_record(n, web) for n in hits[skip : skip + limit]],
        }

    web.pages |= {f"/met/v1/objects/{n}": met_record(n, web) for n in numbers}
    web.pages |= {
        "/met/v1/search": Reply(status=410),
        "/met/v1.1/search": met_search,
        "/chicago/artworks/search": chicago_search,
        "/cleveland/artworks/": cleveland_search,
    }


def met_record(n, web):
    return {
        "objectID": n,
        "accessionNumber": f"1900.{n}",
        "isPublicDomain": n % 3 != 0,
        "primaryImage": f"{web.url}/pictures/met/{n}.jpg",
        "classification": "Paintings" if n % 5 else "Drawings",
        "title": f"Work {n}",
        "artistDisplayName": "Anonymous",
        "objectDate": "ca. 1650",
        "objectBeginDate": 1645,
        "objectEndDate": 1655,
        "medium": "Oil on canvas",
        "objectURL": f"{web.url}/works/{n}",
    }


def chicago_record(n):
    return {
        "id": n,
        "main_reference_number": f"1900.{n}",
        "is_public_domain": n % 3 != 0,
        "image_id": f"image-{n}",
        "artwork_type_title": "Painting" if n % 5 else "Drawing and Watercolor",
        "title": f"Work {n}",
        "artist_title": None,
        "artist_display": "Anonymous\nDutch",
        "date_display": "ca. 1650",
        "date_start": 1645,
        "date_end": 1655,
        "medium_display": "Oil on canvas",
    }


def cleveland_record(n, web):
    return {
        "id": n,
        "accession_number": f"1900.{n}",
        "share_license_status": "CC0" if n % 3 else "Copyrighted",
        "images": {"print": {"url": f"{web.url}/pictures/cleveland/{n}.jpg"}},
        "type": "Painting" if n % 5 else "Drawing",
        "title": f"Work {n}",
        "tombstone": f"Work {n}, ca. 1650",
        "creators": [{"description": "Anonymous (Dutch, 1600-1660)"}],
        "creation_date": "ca. 1650",
        "creation_date_earliest": 1645,
        "creation_date_latest": 1655,
        "collection": "Dutch painting",
        "technique": "Oil on canvas",
        "url": f"{web.url}/works/{n}",
    }
