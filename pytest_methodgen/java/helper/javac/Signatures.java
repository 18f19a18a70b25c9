package methodgen;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.List;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.NestingKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.type.TypeVariable;
import javax.lang.model.type.WildcardType;
import javax.lang.model.util.Elements;
import javax.lang.model.util.Types;

/** Names of types and methods. The compiler's own include annotations and differ between JDKs. */
final class Signatures {
    final Elements elements;
    private final Types types;

    Signatures(Elements elements, Types types) {
        this.elements = elements;
        this.types = types;
    }

    /** Nested classes are joined by dots; local and anonymous ones take their binary names. */
    String name(TypeElement type) {
        switch (type.getNestingKind()) {
            case TOP_LEVEL:
                return type.getQualifiedName().toString();
            case MEMBER:
                return name((TypeElement) type.getEnclosingElement()) + "." + type.getSimpleName();
            default:
                return binaryName(type);
        }
    }

    String binaryName(TypeElement type) {
        return elements.getBinaryName(type).toString();
    }

    String name(TypeMirror type) {
        switch (type.getKind()) {
            case DECLARED:
            case ERROR:
                DeclaredType declared = (DeclaredType) type;
                List<? extends TypeMirror> arguments = declared.getTypeArguments();
                String raw = type.getKind() == TypeKind.ERROR
                        ? declared.asElement().toString() : name((TypeElement) declared.asElement());
                return arguments.isEmpty() ? raw : arguments.stream().map(this::name).collect(joining(",", raw + "<", ">"));
            case ARRAY:
                return name(((ArrayType) type).getComponentType()) + "[]";
            case TYPEVAR:
                return ((TypeVariable) type).asElement().getSimpleName().toString();
            case WILDCARD:
                WildcardType wildcard = (WildcardType) type;
                return wildcard.getExtendsBound() != null ? "? extends " + name(wildcard.getExtendsBound())
                        : wildcard.getSuperBound() != null ? "? super " + name(wildcard.getSuperBound()) : "?";
            default:
                return type.getKind().name().toLowerCase(java.util.Locale.ROOT);
        }
    }

    List<String> erasedParameters(ExecutableElement method) {
        return method.getParameters().stream().map(parameter -> name(types.erasure(parameter.asType()))).collect(toList());
    }

    /** {@code Owner#name(erased,params)}, which tells apart overloads that differ only in a type variable's bound. */
    String id(String signature, Element callee) {
        return signature == null || !(callee instanceof ExecutableElement) ? ""
                : signature.substring(0, signature.indexOf('(')).replace("::", "#")
                        + "(" + String.join(",", erasedParameters((ExecutableElement) callee)) + ")";
    }

    /** {@code Owner::name(params) -> return}, or null where the compiler found no method. */
    String of(Element callee) {
        if (!(callee instanceof ExecutableElement) || !(callee.getEnclosingElement() instanceof TypeElement)) {
            return null;
        }
        ExecutableElement method = (ExecutableElement) callee;
        TypeElement owner = (TypeElement) callee.getEnclosingElement();
        if (method.asType().getKind() == TypeKind.ERROR || owner.asType().getKind() == TypeKind.ERROR) {
            return null;
        }
        String parameters = method.getParameters().stream().map(p -> name(p.asType())).collect(joining(", ", "(", ")"));
        if (method.getKind() != ElementKind.CONSTRUCTOR) {
            boolean ofArray = owner.getEnclosingElement() == null
                    || owner.getEnclosingElement().getKind() == ElementKind.OTHER;
            String type = ofArray ? "java.lang.Object" : name(owner);
            return type + "::" + method.getSimpleName() + parameters + " -> " + name(method.getReturnType());
        }
        if (owner.getNestingKind() == NestingKind.ANONYMOUS) {
            TypeMirror written = owner.getInterfaces().isEmpty() ? owner.getSuperclass() : owner.getInterfaces().get(0);
            if (written.getKind() != TypeKind.DECLARED) {
                return null;
            }
            owner = (TypeElement) ((DeclaredType) written).asElement();
        }
        return name(owner) + "::<init>" + parameters + " -> " + name(owner);
    }
}
