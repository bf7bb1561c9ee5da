/*
 * jsonb.c
 *		Checks the runtime's picture of jsonb against the server's.
 */
#include "postgres.h"

#include "utils/jsonb.h"

#include "deformjit/Jsonb.h"

StaticAssertDecl(offsetof(Jsonb, root) == VARHDRSZ &&
					 offsetof(JsonbContainer, children) == sizeof(uint32) &&
					 sizeof(JEntry) == sizeof(uint32) && ALIGNOF_INT == 4,
				 "the layout of a jsonb container has changed");
StaticAssertDecl(JB_CMASK == DJ_JSONB_COUNT_MASK &&
					 JB_FSCALAR == DJ_JSONB_IS_SCALAR &&
					 JB_FOBJECT == DJ_JSONB_IS_OBJECT &&
					 JB_FARRAY == DJ_JSONB_IS_ARRAY,
				 "the header of a jsonb container has changed");
StaticAssertDecl(JENTRY_OFFLENMASK == DJ_JSONB_SIZE_MASK &&
					 JENTRY_TYPEMASK == DJ_JSONB_TYPE_MASK &&
					 JENTRY_HAS_OFF == DJ_JSONB_HAS_END,
				 "the fields of a jsonb entry have changed");
StaticAssertDecl(JENTRY_ISSTRING == DJ_JSONB_STRING &&
					 JENTRY_ISNUMERIC == DJ_JSONB_NUMBER &&
					 JENTRY_ISBOOL_FALSE == DJ_JSONB_FALSE &&
					 JENTRY_ISBOOL_TRUE == DJ_JSONB_TRUE &&
					 JENTRY_ISNULL == DJ_JSONB_NULL &&
					 JENTRY_ISCONTAINER == DJ_JSONB_CONTAINER,
				 "the types of a jsonb entry have changed");
