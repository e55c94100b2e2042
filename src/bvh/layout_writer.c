#include "bvh/layout_writer.h"

#include "base/thread.h"

// A large tree is cut at the level that has room for this many subtrees.
#define MOST_SUBTREES 512

// Records from the start of the forest's buffers; or numbers of them.
typedef struct {
    size_t nodes, leaves;
} Place;

typedef struct {
    uint32_t node;
    Place size, start;
} Subtree;

typedef struct {
    const LayoutWriter *writer;
    Forest *forest; // NULL while records are only counted.
    Subtree *subtrees;
    size_t subtree_count;
    Place next;
} Walk;

static uint32_t write_leaves(Walk *walk, LayoutChild child)
{
    const LayoutWriter *writer = walk->writer;
    const BvhNode *node = &writer->bvh->nodes[child.node];
    if (!writer->items.geometry)
        return layout_link(writer->items, writer->bvh->items[node->first]);
    size_t first = walk->next.leaves;
    walk->next.leaves += child.leaves;
    if (!walk->forest)
        return 0;
    writer->fill_leaves(writer, node, walk->forest->leaves.data + first * writer->leaf_bytes);
    return CHILD_LEAF | (walk->forest->first_leaf + (uint32_t)first);
}

static void leave_room(Walk *walk, uint32_t node)
{
    Subtree *subtree = &walk->subtrees[walk->subtree_count++];
    subtree->node = node;
    subtree->start = walk->next;
    walk->next.nodes += subtree->size.nodes;
    walk->next.leaves += subtree->size.leaves;
}

// Returns the link to the record. `room` is the number of subtrees that it may be cut into, or zero
// if it is to be written whole.
// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static uint32_t write_node(Walk *walk, uint32_t node, unsigned room)
{
    const LayoutWriter *writer = walk->writer;
    size_t place = walk->next.nodes;
    uint32_t link = walk->forest ? walk->forest->first_node + (uint32_t)place : 0;
    if (room && room < writer->width) {
        leave_room(walk, node);
        return link;
    }
    walk->next.nodes++;
    LayoutChild children[BVH_WIDTH];
    size_t count = writer->bvh->node_count ? writer->list_children(writer, node, children) : 0;
    uint32_t links[BVH_WIDTH];
    for (size_t i = 0; i < count; i++)
        links[i] = children[i].leaves ? write_leaves(walk, children[i])
                                      : write_node(walk, children[i].node, room / writer->width);
    if (!walk->forest)
        return link;
    void *record =
        memset(walk->forest->nodes.data + place * writer->node_bytes, 0, writer->node_bytes);
    for (size_t i = 0; i < count; i++)
        writer->set_child(record, i, links[i], bvh_node_box(&writer->bvh->nodes[children[i].node]));
    for (size_t i = count; i < writer->width; i++)
        writer->set_child(record, i, CHILD_MISSING, box_empty());
    return link;
}

static void walk_subtree(void *context, size_t index)
{
    const Walk *top = context;
    Subtree *subtree = &top->subtrees[index];
    Walk walk = {.writer = top->writer, .forest = top->forest, .next = subtree->start};
    write_node(&walk, subtree->node, 0);
    subtree->size =
        (Place){walk.next.nodes - subtree->start.nodes, walk.next.leaves - subtree->start.leaves};
}

// Returns the link to the root. The top is written last, or one core would be the first to touch
// nearly every huge page.
static uint32_t walk_tree(Walk *top)
{
    unsigned room = top->subtrees ? MOST_SUBTREES : 0;
    if (room) {
        Walk placing = {.writer = top->writer, .subtrees = top->subtrees, .next = top->next};
        write_node(&placing, 0, room);
        parallel_for(placing.subtree_count, walk_subtree, top);
    }
    return write_node(top, 0, room);
}

static bool extend(Buffer *buffer, size_t bytes)
{
    if (buffer->failed ||
        !memory_reserve(&buffer->data, &buffer->capacity, buffer->size + bytes + 1, 1))
        return false;
    buffer->size += bytes;
    return true;
}

bool layout_write(const LayoutWriter *writer, Forest *forest, uint32_t *root)
{
    if (!forest->first_leaf && !forest->leaves.size)
        buffer_append(&forest->leaves, writer->empty_leaf, writer->leaf_bytes);
    bool is_large = writer->bvh->node_count > LARGE_TREE_NODES;
    Subtree *subtrees = is_large ? NEW_ARRAY(Subtree, MOST_SUBTREES) : NULL;
    Walk counting = {.writer = writer, .subtrees = subtrees};
    walk_tree(&counting);
    Place size = counting.next;
    Walk writing = {.writer = writer,
                    .forest = forest,
                    .subtrees = subtrees,
                    .next = {forest->nodes.size / writer->node_bytes,
                             forest->leaves.size / writer->leaf_bytes}};
    bool ok = (subtrees || !is_large) && extend(&forest->nodes, size.nodes * writer->node_bytes) &&
              extend(&forest->leaves, size.leaves * writer->leaf_bytes);
    if (ok)
        *root = walk_tree(&writing);
    free(subtrees);
    return ok;
}
