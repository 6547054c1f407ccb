// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/tree.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

struct node_key {
	const struct tree_node *parent;
	const void *identity;
};

#define BOUND_BITS 16

struct builder {
	struct tree *tree;
	const struct tree_options *options;
	VECTOR(struct subject) links; /* of the entry in hand, from the tree's root on */

	/* Nodes whose ways hash alike share a sum, so none of them weighs more than that. */
	u64 *bounds;
	u64 total;
};

static struct node_key node_key(const struct tree_node *parent, const struct subject *subject)
{
	return (struct node_key){ parent, subject_identity(subject) };
}

struct tree_node *tree_find(const struct tree *tree, const struct tree_node *parent,
			    const struct subject *subject)
{
	struct node_key key = node_key(parent, subject);

	return table_find(&tree->nodes, &key, sizeof(key));
}

const struct tree_node *tree_nearest(const struct tree *tree, const struct tree_node *other)
{
	const struct tree_node *parent;

	if (!other->parent)
		return &tree->root;
	parent = tree_nearest(tree, other->parent);
	if (parent->depth != other->parent->depth)
		return parent;
	return tree_find(tree, parent, &other->subject) ?: parent;
}

static struct tree_node *intern_child(struct tree *tree, struct tree_node *parent,
				      const struct subject *subject)
{
	struct node_key key = node_key(parent, subject);
	bool added;
	struct tree_node *node =
		table_intern(&tree->nodes, &key, sizeof(key), sizeof(*node), &added);

	if (added) {
		*node = (struct tree_node){
			.subject = *subject,
			.parent = parent,
			.sibling = parent->child,
			.depth = parent->depth + 1,
			.index = tree->count++,
		};
		parent->child = node;
		tree->depth = max(tree->depth, node->depth);
	}
	return node;
}

static void list_links(struct builder *builder, const struct profile_entry *entry)
{
	const struct tree_options *options = builder->options;
	struct chain chain = chain_of(entry, options->root);
	struct subject *links;
	size_t count, first = 0;

	if (!options->markers || options->inverted)
		chain.marker = NULL;
	builder->links.count = 0;
	for (struct subject link; (link = chain_pop(&chain)).name;)
		*vector_add(&builder->links) = link;

	links = builder->links.items;
	count = builder->links.count;
	for (size_t i = 0; !options->inverted && i < count / 2; i++) {
		struct subject inner = links[i];

		links[i] = links[count - 1 - i];
		links[count - 1 - i] = inner;
	}
	while (options->focus.function && links[first].function != options->focus.function)
		first++;
	builder->links.count -= first;
	memmove(links, links + first, builder->links.count * sizeof(*links));
}

/* Moves the hash of a @way on by @link. */
static u64 *next_bound(const struct builder *builder, u64 *way, const struct subject *link)
{
	const void *identity = subject_identity(link);

	*way = XXH3_64bits_withSeed(&identity, sizeof(identity), *way);
	return &builder->bounds[*way >> (64 - BOUND_BITS)];
}

static void add_to_bounds(struct builder *builder, const struct profile_entry *entry)
{
	u64 way = 0;

	builder->total += entry->weight;
	vector_for_each(link, &builder->links)
		*next_bound(builder, &way, link) += entry->weight;
}

static void add_to_tree(struct builder *builder, const struct profile_entry *entry)
{
	double least = builder->options->min_percent * builder->total;
	struct tree_node *node = &builder->tree->root;
	u64 way = 0;

	vector_for_each(link, &builder->links) {
		if (builder->bounds && 100.0 * *next_bound(builder, &way, link) < least)
			break;
		node = intern_child(builder->tree, node, link);
	}
	if (node->depth == builder->links.count)
		node->self += entry->weight;
	for (; node; node = node->parent) {
		node->total += entry->weight;
		node->masked += entry->key->masked ? entry->weight : 0;
	}
}

static void add_entries(struct builder *builder, const struct profile *profile,
			void (*add)(struct builder *builder, const struct profile_entry *entry))
{
	vector_for_each(entry, &profile->entries) {
		if (!subject_covers(&builder->options->focus, (*entry)->key))
			continue;
		list_links(builder, *entry);
		add(builder, *entry);
	}
}

static int by_name(const void *a, const void *b)
{
	const struct tree_node *const *x = a, *const *y = b;

	return subject_compare(&(*x)->subject, &(*y)->subject);
}

static int by_total(const void *a, const void *b)
{
	const struct tree_node *const *x = a, *const *y = b;

	return compare((*y)->total, (*x)->total) ?: by_name(a, b);
}

static void sort_children(struct tree *tree, int (*order)(const void *, const void *))
{
	VECTOR(struct tree_node *) children = {};

	for (struct tree_node *node = &tree->root; node; node = tree_next(node)) {
		for (struct tree_node *child = take(node->child); child; child = child->sibling)
			*vector_add(&children) = child;
		vector_sort(&children, order);
		while (children.count) {
			struct tree_node *child = children.items[--children.count];

			child->sibling = node->child;
			node->child = child;
		}
	}
	free(children.items);
}

void tree_sort_by_name(struct tree *tree)
{
	sort_children(tree, by_name);
}

struct tree *tree_create(const struct profile *profile, const struct tree_options *options)
{
	struct tree *tree = xmalloc(sizeof(*tree));
	struct builder builder = { .tree = tree, .options = options };

	*tree = (struct tree){ .root.subject.name = text_intern("all"), .count = 1 };
	if (options->min_percent) {
		builder.bounds = xcalloc(1 << BOUND_BITS, sizeof(*builder.bounds));
		add_entries(&builder, profile, add_to_bounds);
	}
	add_entries(&builder, profile, add_to_tree);
	free(builder.links.items);
	free(builder.bounds);
	sort_children(tree, by_total);
	return tree;
}

void tree_destroy(struct tree *tree)
{
	table_clear(&tree->nodes);
	free(tree);
}

struct tree_node *tree_skip(const struct tree_node *node)
{
	while (node && !node->sibling)
		node = node->parent;
	return node ? node->sibling : NULL;
}

struct tree_node *tree_next(const struct tree_node *node)
{
	return node->child ?: tree_skip(node);
}
