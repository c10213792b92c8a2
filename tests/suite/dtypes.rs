//! The dtype table, promotion and casting rules, against NumPy's.

use gpuarray::{Casting, DType, ErrorKind, Kind, Loss, derive_out_dtype, result_type};

use crate::fixture::{self, dtype, list, text};

#[test]
fn names_kinds_and_sizes_are_numpys() {
    let fixture = fixture::load("dtypes");
    let rows = list(&fixture["dtypes"]);
    assert_eq!(rows.iter().map(|row| dtype(&row["name"])).collect::<Vec<_>>(), DType::ALL);
    for (row, dtype) in rows.iter().zip(DType::ALL) {
        let kind = match text(&row["kind"]) {
            "b" => Kind::Bool,
            "i" => Kind::Signed,
            "u" => Kind::Unsigned,
            "f" => Kind::Float,
            _ => Kind::Complex,
        };
        assert_eq!(row["name"], dtype.to_string());
        assert_eq!(row["itemsize"], dtype.itemsize(), "{dtype}");
        assert_eq!(dtype.kind(), kind, "{dtype}");
        for (key, got) in [("real_for", dtype.real_for()), ("complex_for", dtype.complex_for())] {
            let got = got.map(DType::name).map_err(|error| error.kind());
            assert_eq!(got, row[key].as_str().ok_or(ErrorKind::DType), "{key} {dtype}");
        }
    }
}

#[test]
fn typecodes_and_c_names_are_libgpuarrays() {
    let table = [
        (DType::Bool, 0, "ga_bool"),
        (DType::I8, 1, "ga_byte"),
        (DType::U8, 2, "ga_ubyte"),
        (DType::I16, 3, "ga_short"),
        (DType::U16, 4, "ga_ushort"),
        (DType::I32, 5, "ga_int"),
        (DType::U32, 6, "ga_uint"),
        (DType::I64, 7, "ga_long"),
        (DType::U64, 8, "ga_ulong"),
        (DType::F32, 11, "ga_float"),
        (DType::F64, 12, "ga_double"),
        (DType::ComplexF32, 14, "ga_cfloat"),
        (DType::ComplexF64, 15, "ga_cdouble"),
        // libgpuarray leaves 17 to 22 unused.
        (DType::BF16, 22, "ga_bfloat16"),
        (DType::F16, 23, "ga_half"),
    ];
    assert_eq!(table.len(), DType::ALL.len());
    for (dtype, typecode, c_name) in table {
        assert_eq!((dtype.typecode(), dtype.c_name()), (typecode, c_name));
        assert_eq!(DType::from_typecode(typecode).unwrap(), dtype);
    }
}

#[test]
fn unknown_names_and_typecodes_are_errors_that_quote_them() {
    for name in ["float128", "Float32", "float32 ", ""] {
        let error = name.parse::<DType>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::DType);
        assert!(error.to_string().contains(&format!("{name:?}")), "{error}");
    }
    for typecode in [-1, 9, 10, 13, 16, 17, 24, 256, 512] {
        let error = DType::from_typecode(typecode).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::DType);
        assert!(error.to_string().contains(&typecode.to_string()), "{error}");
    }
}

#[test]
fn up_to_three_dtypes_promote_as_in_numpy() {
    for case in list(&fixture::load("dtypes")["result_type"]) {
        let inputs: Vec<_> = list(&case[0]).iter().map(dtype).collect();
        assert_eq!(result_type(&inputs).unwrap(), dtype(&case[1]), "{inputs:?}");
        assert_eq!(derive_out_dtype(None, &inputs).unwrap(), (dtype(&case[1]), None));
    }
    assert_eq!(result_type(&[]).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(derive_out_dtype(Some(DType::F32), &[]).unwrap_err().kind(), ErrorKind::Value);
}

#[test]
fn casts_are_allowed_as_in_numpy() {
    for case in list(&fixture::load("dtypes")["can_cast"]) {
        let (from, to) = (dtype(&case[0]), dtype(&case[1]));
        let casting = match text(&case[2]) {
            "no" => Casting::No,
            "safe" => Casting::Safe,
            "same_kind" => Casting::SameKind,
            _ => Casting::Unsafe,
        };
        assert_eq!(case[3], from.can_cast(to, casting), "{case}");
        if casting == Casting::Safe {
            assert_eq!(case[3], derive_out_dtype(Some(to), &[from]).unwrap().1.is_none(), "{case}");
        }
    }
}

#[test]
fn an_output_dtype_reports_its_worst_loss() {
    use DType::{Bool, ComplexF32, ComplexF64, F32, F64, I8, I32, U8};
    for (out, inputs, loss) in [
        (F64, [F32, ComplexF32], Loss::ImaginaryPart),
        (I32, [F32, ComplexF32], Loss::ImaginaryPart),
        (I32, [I8, F32], Loss::Fraction),
        (Bool, [F32, F32], Loss::Fraction),
        (F32, [I32, F32], Loss::Narrowing),
        (I8, [I8, U8], Loss::Narrowing),
        (ComplexF32, [ComplexF64, F32], Loss::Narrowing),
    ] {
        assert_eq!(derive_out_dtype(Some(out), &inputs).unwrap(), (out, Some(loss)), "{inputs:?}");
    }
}
