/*
 * print.h
 *		Writing a kernel's description from trees.
 *
 * Only fixed words and numbers that describe a layout are ever written.  Every
 * value is an argument.  Once something is refused the rest of the text does
 * not matter, so these return nothing.
 */
#ifndef DJ_LOWER_PRINT_H
#define DJ_LOWER_PRINT_H

#include "lower/draft.h"

typedef enum DjInputForm
{
	DJ_INPUT_PAGE,
	DJ_INPUT_TUPLE,
	DJ_INPUT_VALUES,
	DJ_INPUT_PARTNER, /* a stored tuple that a stage finds */
	DJ_INPUT_COMPUTED /* by a stage, which declares it; these come last */
} DjInputForm;

/*
 * With "calls_when_rare" the kernel hands a row back only for its layout, or
 * when it runs ahead of the row.  Without, it must not have calls.
 */
extern void dj_printer_init(DjPrinter *printer, bool calls_when_rare);

/* Frees all that was allocated since dj_printer_init, and the key. */
extern const DjProgram *dj_printer_finish(DjPrinter *printer,
										  const char *kernel, DjQuery *query,
										  DjProgramKey *key);

/*
 * Values need no "desc", and then have the types of the trees that read them.
 * An input is described up to the last column that is printed.
 */
extern int dj_add_input(DjPrinter *printer, const char *name, DjInputForm form,
						TupleDesc desc);

/* Each of these appends a blank, and then what it names. */
extern void dj_print(DjPrinter *printer, const DjScope *scope,
					 const DjTree *tree);
extern void dj_print_each(DjPrinter *printer, const DjScope *scope,
						  List *trees);
extern void dj_print_address(DjPrinter *printer, int number);
extern void dj_word(DjPrinter *printer, const char *word);
extern void dj_open(DjPrinter *printer, const char *words);
extern void dj_open_section(DjPrinter *printer, const char *words);
extern void dj_close(DjPrinter *printer);
extern void dj_refuse(DjPrinter *printer, const char *reason);

#endif /* DJ_LOWER_PRINT_H */
