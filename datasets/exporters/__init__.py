from datasets.exporters import coco, crops, label_masks, tables, voc, yolo

FORMATS = {
    each.name: each
    for each in (
        coco.FORMAT,
        tables.FORMAT,
        yolo.BOXES,
        yolo.SEGMENTS,
        voc.FORMAT,
        label_masks.FORMAT,
        crops.FORMAT,
    )
}
