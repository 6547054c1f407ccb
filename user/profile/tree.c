// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/tree.h"

#include "base/text.h"

struct node_key {
	const struct tree_node *parent;
	const void *identity;
};

/* Of one stack, innermost first. */
struct links {
	VECTOR(struct subject) list;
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

static void list_links(struct links *links, const struct profile_entry *entry,
		       const struct tree_options *options)
{
	struct chain chain = chain_of(entry, options->root);

	if (!options->markers)
		chain.marker = NULL;
	links->list.count = 0;
	for (struct subject link; (link = chain_pop(&chain)).name;)
		*vector_add(&links->list) = link;
}

static void add_links(struct tree *tree, const struct links *links,
		      const struct profile_entry *entry, const struct tree_options *options)
{
	struct tree_node *node = &tree->root;
	bool started = !options->focus.function;

	for (size_t i = 0, count = links->list.count; i < count; i++) {
		const struct subject *link =
			&links->list.items[options->inverted ? i : count - 1 - i];

		started |= link->function == options->focus.function;
		if (started)
			node = intern_child(tree, node, link);
	}
	node->self += entry->weight;
	for (; node; node = node->parent) {
		node->total += entry->weight;
		node->masked += entry->key->masked ? entry->weight : 0;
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
	struct links links = {};

	*tree = (struct tree){ .root.subject.name = text_intern("all"), .count = 1 };
	vector_for_each(entry, &profile->entries) {
		if (!subject_covers(&options->focus, (*entry)->key))
			continue;
		list_links(&links, *entry, options);
		add_links(tree, &links, *entry, options);
	}
	free(links.list.items);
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
